from dataclasses import replace

from benchbox.experiments import running


class Batch:
    def __init__(self, data, runs, executor):
        self.run, self.executor = replace(runs[0], data=data), executor

    def check(self):
        self.described = running.check_and_describe(self.run, self.executor)

    def winners(self, run):
        return running.choose_method_for_each_split(self.run, self.described, self.executor.workers)

    def features(self, pipeline, recipe):
        return self.described.by_pipeline[pipeline]

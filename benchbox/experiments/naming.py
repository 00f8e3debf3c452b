from benchbox.experiments.records import method_records, pipeline_record

__all__ = ["method_records", "pipeline_record"]

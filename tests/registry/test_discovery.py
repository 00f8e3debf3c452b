import pytest

import benchbox
from benchbox import Descriptor, InputError
from benchbox.registry.discovery import Registry

PLUGIN = """
import benchbox
{imports}

@benchbox.hookimpl
def {hook}():
    return [benchbox.Descriptor.per_frame("{name}", lambda mask: {value})]
"""


def write(path, name="mine", hook="benchbox_descriptors", imports="", value="[1]"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(PLUGIN.format(name=name, hook=hook, imports=imports, value=value))
    return path


def test_every_built_in_plugin_loads():
    assert Registry().broken == {}


@pytest.mark.parametrize("line", ["import nowhere", "def (", "raise SystemExit"])
def test_a_broken_plugin_is_listed_and_the_rest_work(tmp_path, line):
    broken = write(tmp_path / "broken.py", "other", imports=line)
    registry = Registry([broken, write(tmp_path / "good.py")])
    assert "broken.py, line 3" in registry.broken[str(broken)]
    assert registry.find(Descriptor, "mine").name == "mine"
    with pytest.raises(InputError, match=r"(?s)unknown descriptor 'other'.*broken\.py is broken"):
        registry.find(Descriptor, "other")


def test_installed_plugins_are_found_by_entry_point(tmp_path, monkeypatch):
    write(tmp_path / "installed_good.py")
    write(tmp_path / "installed_misspelt.py", hook="benchbox_descriptor")
    (info := tmp_path / "some-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: some\nVersion: 1")
    (info / "entry_points.txt").write_text(
        "[benchbox]\na = installed_good\nb = installed_misspelt\nc = installed_absent"
    )
    monkeypatch.syspath_prepend(tmp_path)
    registry = Registry()
    assert "mine" in registry.named(Descriptor)
    assert list(registry.broken) == ["installed_misspelt", "installed_absent"]


def test_one_name_twice_is_an_error_that_names_both(tmp_path):
    with pytest.raises(InputError, match=r"both .*first\.py and .*second\.py"):
        Registry([write(tmp_path / "first.py"), write(tmp_path / "second.py")])
    with pytest.raises(InputError, match=r"both benchbox_plugins.* and .*first\.py"):
        Registry([write(tmp_path / "first.py", "rtransform")])


def test_a_misspelt_hook_is_an_error(tmp_path):
    with pytest.raises(
        InputError, match=r"typo\.py: unknown hook 'benchbox_descriptor'; did you mean 'benchbox_descriptors'"
    ):
        Registry([write(tmp_path / "typo.py", hook="benchbox_descriptor")])


def test_a_plugin_file_may_have_a_librarys_name(tmp_path, boxes):
    plugin = write(tmp_path / "numpy.py", imports="import numpy", value="numpy.ones(3)")
    assert benchbox.features("mine", dataset=boxes(), plugin=plugin).features.shape == (12, 36)


def test_helpers_of_one_name_are_never_confused(tmp_path, boxes):
    plugins = [write(tmp_path / name / "plugin.py", name, imports="import aid", value="[aid.N]") for name in "ab"]
    for number, plugin in enumerate(plugins):
        (plugin.parent / "aid.py").write_text(f"N = {number}")
        assert benchbox.features(plugin.parent.name, dataset=boxes(), plugin=plugin).features.max() == number
    with pytest.raises(InputError, match="different modules named 'aid'"):
        Registry(plugins)

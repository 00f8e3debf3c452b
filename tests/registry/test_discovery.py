import os
import subprocess
import sys

import pytest

import benchbox
from benchbox import Descriptor, InputError
from benchbox.registry import fusion
from benchbox.registry.choosing import resolve_single_choice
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
    registry = Registry()
    assert registry.sources and registry.broken == {}


def test_no_two_built_in_components_have_one_name():
    registry = Registry()
    assert registry.sources and not registry.clashes()


def test_the_name_of_an_entry_point_imports_only_that_plugin():
    registry = Registry()
    registry.find(Descriptor, "zernike")
    assert set(registry.imported_sources.values()) == {"benchbox_plugins.descriptors.zernike"}


@pytest.mark.parametrize("line", ["import nowhere", "def (", "raise SystemExit"])
def test_a_broken_plugin_is_listed_and_the_rest_work(tmp_path, line):
    broken = write(tmp_path / "broken.py", "other", imports=line)
    registry = Registry([broken, write(tmp_path / "good.py")])
    assert "broken.py, line 3" in registry.broken[str(broken)]
    assert registry.find(Descriptor, "mine").name == "mine"
    with pytest.raises(InputError, match=r"(?s)unknown descriptor 'other'.*broken\.py is broken"):
        registry.find(Descriptor, "other")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs the modules of `tmp_path` that are named, under entry points whose names say nothing."""

    def installing(*modules):
        (info := tmp_path / "some-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: some\nVersion: 1")
        points = [f"point{number} = {module}" for number, module in enumerate(modules)]
        (info / "entry_points.txt").write_text("\n".join(["[benchbox]", *points]))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    yield installing
    for name in [name for name in sys.modules if name.startswith("installed_")]:
        del sys.modules[name]


def test_installed_plugins_are_found_by_entry_point(tmp_path, install):
    write(tmp_path / "installed_good.py")
    write(tmp_path / "installed_misspelt.py", hook="benchbox_descriptor")
    install("installed_good", "installed_misspelt", "installed_absent")
    registry = Registry()
    assert "mine" in registry.components_by_name(Descriptor)
    assert list(registry.broken) == ["installed_misspelt", "installed_absent"]


def test_every_clash_is_reported_however_the_names_are_written(tmp_path, install, boxes, capsys):
    (tmp_path / "installed_table.py").write_text(
        "import benchbox\nFUNCTIONS = {'hu': len, 'meh': len}\n@benchbox.hookimpl\n"
        "def benchbox_descriptors(): return [benchbox.Descriptor.per_frame(*item) for item in FUNCTIONS.items()]"
    )
    install("installed_table")
    with pytest.raises(InputError, match="'hu' is registered by both"):
        benchbox.run("hu", dataset=boxes())
    assert capsys.readouterr().err.count("and installed_table; rename one") == 2


def test_a_record_is_matched_to_a_component_by_more_than_its_name(tmp_path):
    def poisson(masks):
        return [1]

    def mine(mask, *, gain=1):
        return [gain]

    (tmp_path / "features.csv").write_text("clip")
    registry = Registry([write(tmp_path / "plugin.py")])
    for spec_or_function, is_installed in [
        ("poisson", True),
        (poisson, False),
        ("mine", True),
        (mine, False),
        (f"precomputed:path={tmp_path / 'features.csv'}", True),
    ]:
        record = resolve_single_choice(Descriptor, spec_or_function, registry).record
        assert (registry.find_recorded(Descriptor, record) is not None) == is_installed, record


@pytest.mark.parametrize("name", ["made", "hu+made"])
def test_a_name_that_a_plugin_computes_is_found(tmp_path, install, name):
    write(tmp_path / "installed_hidden.py", f'{name[:1]}" + "{name[1:]}')
    install("installed_hidden")
    registry = Registry()
    assert fusion.split_fusion_spec(name, registry) == [name]
    assert registry.find(Descriptor, name).name == name


def test_an_installed_plugin_cannot_hide_behind_a_built_in_name(tmp_path, install):
    write(tmp_path / "installed_twin.py", "rtransform")
    install("installed_twin")
    with pytest.raises(InputError, match=r"both benchbox_plugins.* and installed_twin"):
        Registry().find(Descriptor, "rtransform")


@pytest.mark.slow
def test_the_built_in_plugins_leave_slow_libraries_until_they_are_used():
    code = "import sys; from benchbox.registry.discovery import Registry; Registry().sources; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "benchbox_plugins.descriptors.edt_rtransform" in loaded
    assert {"numba", "scipy", "sklearn", "pandas", "matplotlib", "av", "mahotas", "torch", "jax"}.isdisjoint(loaded)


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

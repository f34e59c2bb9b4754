"""What holds for every registered algorithm."""

from pathlib import Path

import processing
import pytest
from qgis import core as q

from samples import ALGORITHMS, Samples, file_outputs, temporary_outputs
from support import Log, records, run

pytestmark = pytest.mark.parametrize("name", sorted(ALGORITHMS))


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return Samples(tmp_path_factory.mktemp("données d'essai"))


def contents(folder):
    """Each file's bytes, or its rows where the format stamps the time into it."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix != ".qml")
    return {path.relative_to(folder): records(path) if path.suffix == ".gpkg" else path.read_bytes() for path in files}


def test_help(name):
    algorithm = ALGORITHMS[name]
    assert len(algorithm.shortDescription()) > 30
    for parameter in algorithm.parameterDefinitions():
        assert parameter.help().endswith("."), parameter.name()
        assert parameter.description() in algorithm.shortHelpString().replace("&#x27;", "'")


def test_temporary_outputs(name, samples):
    results = run(name, **samples.inputs(name), **temporary_outputs(name))
    for output in temporary_outputs(name):
        made = results[output]
        assert made.featureCount() > 0 if isinstance(made, q.QgsVectorLayer) else Path(made).stat().st_size > 0


def test_a_second_run_and_a_cancelled_one_onto_the_same_paths(name, samples, tmp_path):
    folder = tmp_path / "mes résultats"
    parameters = {**samples.inputs(name), **file_outputs(name, folder)}
    results = run(name, **parameters)
    assert all(
        Path(results[output]) == Path(path) and Path(path).exists()
        for output, path in file_outputs(name, folder).items()
    )
    first = contents(folder)
    run(name, **parameters)
    assert contents(folder) == first
    stamps = {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}
    for share in (0, 60):
        log = Log()
        log.progressChanged.connect(lambda done, log=log, share=share: done > share and log.cancel())
        with pytest.raises(q.QgsProcessingException, match="Cancelled"):
            run(name, log, **parameters)
        assert {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()} == stamps
    assert not list(folder.rglob(".*"))


def test_empty_layers_get_a_message(name, samples, tmp_path):
    inputs = samples.inputs(name)
    for parameter, value in inputs.items():
        if (path := value[0] if isinstance(value, list) else value) in (samples.polygons, samples.points):
            empty = q.QgsVectorLayer(path, "nothing").materialize(q.QgsFeatureRequest().setFilterExpression("false"))
            given = {**inputs, parameter: [empty] if isinstance(value, list) else empty}
            with pytest.raises(q.QgsProcessingException, match=r"^(?!Traceback).*(has no features|There is no class)"):
                run(name, **given, **file_outputs(name, tmp_path))
    assert not list(tmp_path.iterdir())


def test_an_input_is_never_overwritten(name, samples):
    inputs = samples.inputs(name)
    files = [
        item
        for value in inputs.values()
        for item in (value if isinstance(value, list) else [value])
        if isinstance(item, str)
    ]
    for output, path in file_outputs(name, samples.folder).items():
        for source in (file for file in files if Path(path).suffix and file.endswith(Path(path).suffix)):
            before = Path(source).stat().st_ino
            with pytest.raises(q.QgsProcessingException, match="would overwrite"):
                run(name, **inputs, **{**temporary_outputs(name), output: source})
            assert Path(source).stat().st_ino == before


def test_as_a_step_of_a_model(name, samples, tmp_path):
    model, child = q.QgsProcessingModelAlgorithm("test"), q.QgsProcessingModelChildAlgorithm(f"swardmap:{name}")
    child.setChildId("step")
    for parameter, value in samples.inputs(name).items():
        child.addParameterSources(parameter, [q.QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    finals = {output: q.QgsProcessingModelOutput(output, output) for output in temporary_outputs(name)}
    for output, final in finals.items():
        final.setChildOutputName(output)
    child.setModelOutputs(finals)
    model.addChildAlgorithm(child)
    paths = file_outputs(name, tmp_path / "model")
    processing.run(
        model, {output.name(): paths[output.description()] for output in model.destinationParameterDefinitions()}
    )
    run(name, **samples.inputs(name), **file_outputs(name, tmp_path / "alone"))
    assert contents(tmp_path / "model") == contents(tmp_path / "alone")

import pytest

from evaluation.errors import InputError
from readerstudy.imaging import files
from readerstudy.library import sources
from tests.library.samples import run_import, scan, write, zipped


@pytest.mark.django_db
def test_archives_import_like_folders(tmp_path):
    archives = {
        f"{at}.zip": zipped({"DICOM/IM1": scan(at, str(at)), "__MACOSX/._IM1": "x"})
        for at in range(10)
    }
    write(tmp_path, archives | {"cut.zip": archives["0.zip"][:300]})
    assert run_import(tmp_path / "0.zip")["added"] == 1
    report = run_import(tmp_path)
    assert (report["added"], report["already_present"]) == (9, 1)
    assert report["rejected"] == [
        {"file": "cut.zip", "reason": "It is not a readable ZIP archive."}
    ]


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [(files, "MAX_FILE_BYTES", "above the limit"), (sources, "MAX_UNPACKED_BYTES", "unpacks to")],
)
def test_limits_apply_to_the_unpacked_size(tmp_path, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 10_000)
    (file,) = sources.local_files(write(tmp_path, {"a.zip": zipped({"big": bytes(20_000)})}))
    with pytest.raises(InputError, match=message):
        file.read()


def test_the_browser_reaches_only_the_import_root(tmp_path, settings):
    write(tmp_path, {"root/in/a": "inside", "root-2/b": "outside"})
    (tmp_path / "root/in/link").symlink_to(tmp_path / "root-2/b")
    (tmp_path / "root/out").symlink_to(tmp_path / "root-2")
    with pytest.raises(InputError, match="no import folder"):
        sources.server_files("in")
    settings.IMPORT_ROOT = str(tmp_path / "root")
    for folder in ("../root-2", str(tmp_path / "root-2"), "out", "absent"):
        with pytest.raises(InputError, match="holds no"):
            sources.server_files(folder)
    found = {file.name: file for file in sources.server_files("in")}
    assert found["a"].read() == b"inside"
    with pytest.raises(InputError, match="leads out"):
        found["link"].read()

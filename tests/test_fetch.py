import hashlib
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest

from skaffect import datasets
from skaffect.datasets import _fetch, fetch_noneeg, fetch_wearable_stress, load_wearable_stress


def test_downloads_once_and_mends_the_cache(serve, real_data, tmp_path, monkeypatch):
    url, requests = serve(real_data("noneeg"))
    monkeypatch.setenv("SKAFFECT_CACHE", str(tmp_path))
    study = fetch_noneeg(base_url=url, subjects="Subject1")
    assert (len(study.data), study.subjects["age"].tolist()) == (8, [30])
    assert len(requests) == 7  # the checksums, the subject table and five files
    requests.clear()
    (tmp_path / "noneeg/Subject1_SpO2HR.dat").write_bytes(b"cut short")
    X, _ = fetch_noneeg(base_url=url + "/", subjects="noneeg/Subject1", return_X_y=True)
    assert X.equals(study.data)
    assert requests == ["/Subject1_SpO2HR.dat"]


def test_wearable_stress(serve, real_data, tmp_path):
    url, _ = serve(folder := real_data("wearable-stress"))
    study = fetch_wearable_stress(data_home=tmp_path, base_url=url, subjects="f14")
    local = load_wearable_stress(folder, subjects="f14")
    assert study.data.equals(local.data)
    assert study.ratings.equals(local.ratings)


def test_stress_predict(serve, real_data, tmp_path):
    url, requests = serve(folder := real_data("stress-predict"))
    study = datasets.fetch_stress_predict(data_home=tmp_path, base_url=url, subjects="S02")
    assert study.data.equals(datasets.load_stress_predict(folder, subjects="S02").data)
    assert len(requests) == 7  # the labels and six channels


def test_eegmat(serve, real_data, tmp_path):
    folder, mirror = real_data("eegmat-ecg"), tmp_path / "mirror"
    mirror.mkdir()
    fetch = partial(
        datasets.fetch_eegmat, data_home=tmp_path, base_url=serve(mirror)[0], subjects="Subject03"
    )
    (mirror / "SHA256SUMS.txt").write_text("<html>Sign in</html>")
    with pytest.raises(ValueError, match=r"publisher's file at .*SHA256SUMS"):
        fetch()

    lines = [f"{'0' * 64} ../outside.edf"]
    for name in "subject-info.csv", "Subject03_1.edf", "Subject03_2.edf":
        content = shutil.copyfile(folder / name, mirror / name).read_bytes()
        lines.append(f"{hashlib.sha256(content).hexdigest()} {name}")
    lines[1:1] = [f"{'0' * 64} Subject{n:02}_{k}.edf" for n in range(36) for k in (1, 2) if n != 3]
    wrong_checksum = f"{'0' * 64} Subject03_2.edf"
    for damaged in lines[:-1], [*lines[:-1], lines[-1][:70]], [*lines[:-1], wrong_checksum]:
        (mirror / "SHA256SUMS.txt").write_text("\n".join(damaged))
        with pytest.raises(ValueError, match="publisher's file"):
            fetch()
    (mirror / "SHA256SUMS.txt").write_text("\n".join(lines) + "\n\n")
    assert fetch().data.equals(datasets.load_eegmat(folder, subjects="Subject03").data)

    for place in mirror, tmp_path / "eegmat":
        (place / "Subject03_2.edf").write_bytes(b"cut short")
    with pytest.raises(ValueError, match=r"publisher's file at .*Subject03_2"):
        fetch()


@pytest.mark.parametrize("name", ["SHA256SUMS.txt", "subjectinfo.csv"])
def test_changed_or_absent_file(serve, real_data, tmp_path, name):
    mirror = _mirror(real_data("noneeg"), tmp_path / "mirror")
    fetch = partial(
        fetch_noneeg, data_home=tmp_path, base_url=serve(mirror)[0], subjects="Subject1"
    )
    (mirror / name).write_text("changed")
    with pytest.raises(ValueError, match=f"publisher's file at .*{name}"):
        fetch()
    assert not (tmp_path / "noneeg" / name).exists()
    (mirror / name).unlink()
    with pytest.raises(OSError, match=f"Cannot download .*{name}.*base_url="):
        fetch()


def test_a_file_that_differs_comes_from_the_other_version(serve, real_data, tmp_path, monkeypatch):
    folder, other = real_data("wearable-stress"), tmp_path / "other"
    shutil.copytree(folder / "Wearable_Dataset/STRESS/S01", other / "Wearable_Dataset/STRESS/S01")
    for path in filter(Path.is_file, folder.iterdir()):
        (other / path.name).write_text("another version")
    urls = [serve(other)[0], serve(folder)[0]]
    monkeypatch.setattr(_fetch, "_WEARABLE_STRESS", _fetch._WEARABLE_STRESS._replace(urls=urls))
    study = fetch_wearable_stress(data_home=tmp_path, subjects="S01")
    assert study.ratings.equals(load_wearable_stress(folder, subjects="S01").ratings)


@pytest.fixture
def failing(monkeypatch):
    """Return the faults with which the server answers for one file, and the waits they cause."""
    faults, waits, serve_file = [], [], SimpleHTTPRequestHandler.do_GET

    def answer(handler):
        if not faults or handler.path != "/Subject1_SpO2HR.dat":
            serve_file(handler)
        elif (fault := faults.pop(0)) == "damaged":
            handler.send_response(200)
            handler.end_headers()
        elif fault != "hang up":
            handler.send_error(fault)

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", answer)
    monkeypatch.setattr(_fetch, "time", SimpleNamespace(sleep=waits.append))
    return faults, waits


def test_a_download_that_fails_is_tried_again(serve, real_data, tmp_path, failing):
    (faults, waits), (url, _) = failing, serve(real_data("noneeg"))
    faults += [503, "hang up", 429, "damaged"]
    assert len(fetch_noneeg(data_home=tmp_path, base_url=url, subjects="Subject1").data) == 8
    assert (faults, waits) == ([], [1, 2, 4])


@pytest.mark.parametrize(("status", "expected"), [(503, [1, 2, 4, 8, 16]), (404, [])])
def test_after_giving_up_the_next_call_resumes(
    serve, real_data, tmp_path, failing, status, expected
):
    (faults, waits), (url, requests) = failing, serve(real_data("noneeg"))
    faults += [status] * (len(expected) + 1)
    with pytest.raises(OSError, match=f"Cannot download .*{status}"):
        fetch_noneeg(data_home=tmp_path, base_url=url, subjects="Subject1")
    assert waits == expected
    before = set(requests)
    requests.clear()
    fetch_noneeg(data_home=tmp_path, base_url=url, subjects="Subject1")
    assert before & set(requests) == {"/Subject1_SpO2HR.dat"}


def _mirror(source, folder):
    folder.mkdir()
    for name in ["SHA256SUMS.txt", "subjectinfo.csv"]:
        shutil.copyfile(source / name, folder / name)
    return folder


@pytest.mark.parametrize("wrong", [{"subjects": "Subject21"}, {"channels": "ecg"}])
def test_wrong_call_downloads_nothing(serve, tmp_path, wrong):
    url, requests = serve(tmp_path)
    with pytest.raises(ValueError, match=r"Expected .* among"):
        fetch_noneeg(data_home=tmp_path, base_url=url, **wrong)
    assert not requests

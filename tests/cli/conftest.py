import pytest


@pytest.fixture(autouse=True)
def pets(tmp_path, monkeypatch):
    """Each test runs in a folder that holds pets.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    rows = ["dog,eu,1"] * 3 + ["cat,eu,0.5"] * 2 + ["cat,us,2"] * 5 + [",us,1"] * 2
    path = tmp_path / "pets.csv"
    path.write_text("\n".join(["y,region,w", *rows, ""]))
    return path

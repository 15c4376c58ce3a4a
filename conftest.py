import pytest


@pytest.fixture(autouse=True)
def examples_in_their_own_folder(request):
    """Docstring examples write files, which must neither stay in the checkout nor meet each other."""
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))

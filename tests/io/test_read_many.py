"""Several files as one table, and one file read like another."""

import io
import shutil
import zipfile

import pytest
import test_read
from test_read import CLEAN, LINES, assert_clean, codes

import ironsieve as iv
from ironsieve.io.write import check_output

read = test_read.read


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "days"
    folder.mkdir()
    (folder / "1.csv").write_text("\n".join(LINES[:2]), "utf-8")
    rest = [LINES[0].upper(), *LINES[2:]]
    (folder / "2.tsv").write_text("\n".join("\t".join(line.split(",")[::-1]) for line in rest), "utf-8")
    (folder / "README.md").write_text("Flows")
    return folder


def test_folders_lists_and_archives_are_matched_by_name(folder, tmp_path):
    with zipfile.ZipFile(tmp_path / "days.zip", "w") as archive:
        for file in folder.iterdir():
            archive.write(file, file.name)
    for source in (folder, [folder / "1.csv", folder / "2.tsv"], tmp_path / "days.zip"):
        assert_clean(iv.read(source))


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert_clean(iv.read("-"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("size,kind,label\n1,tcp,x\n", r"3\.csv has no column 'count'"),
        (LINES[0] + "\n1,tcp,1,x\n\n1,tcp,1\n", r"3\.csv: Line 4 has 3 fields"),
    ],
)
def test_files_that_do_not_fit_are_named(folder, content, cause):
    (folder / "3.csv").write_text(content)
    with pytest.raises(iv.InputError, match=cause):
        iv.read(folder)


def test_a_file_in_an_input_folder_is_never_replaced(folder):
    with pytest.raises(iv.InputError, match="is an input"):
        check_output(folder / "1.csv", [folder])


def test_like(read):
    train = read(
        "code,kind,n,label\n1,tcp,1,Normal\n2,6,2,smurf\n", benign="normal", categorical="code", drop="n"
    )
    test = read("LABEL,extra,kind,code\nnew,0,6,3\nNORMAL,0,17,1\n", like=train)
    assert test.X.to_pydict() == {"code": [3, 1], "kind": ["6", "17"]}
    assert (test.y.tolist(), codes(test)) == (["attack", "Normal"], ("code",))
    assert read("code,kind,label\n1,a,new\n", like=train).y.tolist() == ["attack"]
    with pytest.raises(iv.InputError, match="no column 'kind'"):
        read("code,label\n1,new\n", like=train)


def test_like_a_selection_from_a_frame(read):
    train = read(CLEAN)
    picked = iv.select(train.X, train.y, method="jmi", k=1)
    assert (
        read(CLEAN.replace("label", "verdict"), like=picked, label="verdict").y.tolist() == train.y.tolist()
    )
    with pytest.raises(iv.InputError, match="like takes"):
        read(CLEAN, like="picks.json")


def test_sparse_files_of_unequal_width(read, tmp_path):
    train = read("1 1:1 3:3\n0 2:2\n", "train")
    assert read("1 1:5 9:1\n", "wider", like=train).X.toarray().tolist() == [[5, 0, 0]]
    assert read("1 2:5\n", "narrower", like=train).X.toarray().tolist() == [[0, 5, 0]]
    both = iv.read([tmp_path / "narrower", tmp_path / "train"])
    assert both.X.toarray().tolist() == [[0, 5, 0], [1, 0, 3], [0, 2, 0]]


@pytest.mark.parametrize("other", ["dns", "007"])
@pytest.mark.parametrize("value", ["-", "NA", "1.50", "", "2020-01-01 10:00"])
def test_a_value_means_the_same_whichever_file_it_is_in(value, other, tmp_path):
    first, second = f"{other},1,a\n" * 4 + f"{value},2,b\n", f"{value},3,a\n{value},4,b\n"
    for name, rows in (("first", first), ("second", second), ("both", first + second)):
        (tmp_path / name).write_text(f"service,n,label\n{rows}")
    both, train = iv.read(tmp_path / "both"), iv.read(tmp_path / "first")
    assert iv.read([tmp_path / "first", tmp_path / "second"]).X.to_pydict() == both.X.to_pydict()
    assert iv.read(tmp_path / "second", like=train).X.to_pydict() == both.X[5:].to_pydict()


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
def test_a_table_whose_log_says_which_files_count_is_refused_by_name(folder, tmp_path, log, kind):
    (folder / log).parent.mkdir()
    (folder / log).write_text("{}")
    for source in (folder, shutil.make_archive(tmp_path / "days", "gztar", tmp_path, "days")):
        with pytest.raises(iv.InputError, match=kind):
            iv.read(source)


def test_columns_are_renamed_before_they_are_matched(read, run, tmp_path):
    train = read("kind,n,label\ntcp,1,a\n1.50,2,b\nudp,3,a\n")
    live = read("proto,n,label\n1.50,3,a\n", "live.csv", like=train, rename={"proto": "kind"})
    assert live.X.to_pydict() == {"kind": ["1.50"], "n": [3]}
    for pair, cause in (("proto=n", "the same name"), ("proto", "OLD=NEW")):
        status, _, said = run("select", tmp_path / "live.csv", "--rename", pair)
        assert status == 2 and cause in said

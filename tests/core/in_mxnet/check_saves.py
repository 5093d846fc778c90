"""Model.save leaves the old model, the new one, or a refusal, and keeps what the files had."""

import os
import stat

import numpy as np
import pytest
from exports import Export
from harness import mx

from mxnet_core import Model

X = np.ones((2, 3), "f4")


def layer(factor, head=lambda y: y, **options):
    y = mx.sym.FullyConnected(mx.sym.var("x"), mx.sym.var("w"), num_hidden=4, no_bias=True)
    return Export.of_symbol(head(y), {}, {"w": np.full((4, 3), factor, "f4")}).model(**options)


def files_in(folder):
    return folder / "a-symbol.json", folder / "a-0000.params"


@pytest.mark.parametrize("killed_at", [1, 2])
@pytest.mark.parametrize("first", ["ours", "stock's"])
def test_what_a_kill_between_its_renames_leaves(killed_at, first, tmp_path):
    files = files_in(tmp_path)
    layer(1).save(*files)
    if first == "stock's":
        mx.nd.save(str(files[1]), mx.nd.load(str(files[1])))
        mx.sym.load(str(files[0])).save(str(files[0]))
    new = tmp_path / "b-symbol.json", tmp_path / "b-0000.params"
    layer(2, lambda y: y + 1).save(*new)
    # The parameters go first.
    for source, target in list(zip(new, files, strict=True))[::-1][:killed_at]:
        source.replace(target)
    if killed_at == 1:
        with pytest.raises(ValueError, match="saved with another symbol"):
            Model(*files)
    else:
        assert (Model(*files).run(X)[0] == 7).all()


def test_modes_owners_and_links_are_kept(tmp_path):
    files = files_in(tmp_path)
    layer(1).save(*files)
    symbolic, hard = tmp_path / "symbolic", tmp_path / "hard"
    symbolic.symlink_to(files[0].name)
    hard.hardlink_to(files[1])
    files[0].chmod(0o600)
    files[1].chmod(0o640)
    if os.geteuid() == 0:
        os.chown(files[0], 1234, 1234)
    owner = files[0].stat().st_uid
    layer(2).save(symbolic, hard)
    assert symbolic.is_symlink() and files[0].stat().st_uid == owner
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [0o600, 0o640]
    assert (Model(*files).run(X)[0] == 6).all()
    assert len(list(tmp_path.iterdir())) == 4


def test_inputs_are_kept(tmp_path):
    files = files_in(tmp_path)
    model = layer(1, lambda y: mx.sym.SoftmaxOutput(y, mx.sym.var("label")), inputs=["w"])
    model.save(*files)
    given = {"x": X, "w": np.eye(4, 3, dtype="f4"), "label": np.zeros(2, "f4")}
    loaded = Model(*files)
    assert loaded.input_names == model.input_names
    np.testing.assert_array_equal(loaded.run(**given)[0], model.run(**given)[0])


def test_stock_still_runs_what_is_saved(tmp_path):
    files = files_in(tmp_path)
    layer(2).save(*files)
    export = Export(files[0].read_text(), files[1].read_bytes(), {"x": X})
    assert (export.on_stock()[0] == 6).all()


def test_the_longest_name(tmp_path):
    files = tmp_path / ("s" * 255), tmp_path / ("p" * 255)
    layer(2).save(*files)
    assert (Model(*files).run(X)[0] == 6).all()

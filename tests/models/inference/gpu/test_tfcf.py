import os
import subprocess
import sys

import pytest
import torch

from models.card import TfcfSettings
from models.inference.gpu.pipelines import repeatable_tfcf
from models.networks.normalise import normalise
from models.networks.tfcf import tfcf
from tests.support.untrained import signals

NEEDS_TRITON = pytest.mark.skipif(sys.platform != "linux", reason="Triton comes with torch on Linux only")
RUN_KERNEL = """
import sys, torch
from models.card import TfcfSettings
from models.inference.gpu.tfcf import triton_tfcf
signal = torch.load(sys.argv[1], map_location="cuda" if torch.cuda.is_available() else "cpu")
torch.save([triton_tfcf(signal, TfcfSettings(41, count, 0.25, 1e-2)).cpu() for count in (1, 6)], sys.argv[1])
"""


@pytest.fixture
def signal():
    """Of a length that fills no tile. The tone has silent cells, and the last signal nothing else."""
    noisy = normalise(torch.from_numpy(signals(1, 90)))
    return torch.cat([noisy, torch.sin(0.9 * torch.arange(90.0))[None], torch.zeros(1, 90)])


def assert_same_images(found, expected):
    assert found.shape == expected.shape
    assert torch.isclose(found, expected, atol=1e-3).float().mean() > 0.999


def test_the_default_path_gives_the_definitions_images(signal):
    settings = TfcfSettings(41, 6, 0.25, 1e-2)
    assert_same_images(repeatable_tfcf(signal, settings), tfcf(signal, settings))


@NEEDS_TRITON
def test_the_triton_kernels_give_the_definitions_images(signal, tmp_path):
    """Without a GPU they run in Triton's interpreter, which must be chosen before Triton is imported."""
    torch.save(signal, file := tmp_path / "exchange.pt")
    interpret = {"TRITON_INTERPRET": "0" if torch.cuda.is_available() else "1"}
    subprocess.run([sys.executable, "-c", RUN_KERNEL, file], env=os.environ | interpret, check=True)
    for found, iterations in zip(torch.load(file), (1, 6), strict=True):
        assert_same_images(found, tfcf(signal, TfcfSettings(41, iterations, 0.25, 1e-2)))


@NEEDS_TRITON
@pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")
def test_the_triton_kernels_compile_for_an_h100(monkeypatch, tmp_path):
    """The interpreter accepts code that the compiler does not."""
    import triton
    from triton.backends.compiler import GPUTarget

    from models.inference.gpu.tfcf import LINES, STFT_TILE, WARPS, squeeze, stft

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    launches = [(stft, {"N": 800, "FRAME": 101, "WIDTH": 32.0, **STFT_TILE})]
    for image, along in enumerate((512, 1024)):
        sizes = {"N": 800, "IMAGE": image, "ITERATIONS": 6, "SILENT": 1e-4, "LINES": LINES[image], "ALONG": along}
        launches.append((squeeze, sizes))
    for kernel, constants in launches:
        types = {name: "constexpr" if name in constants else "*fp32" for name in kernel.arg_names}
        source = triton.compiler.ASTSource(kernel, types | ({"sums": "*i64"} if kernel is squeeze else {}), constants)
        assert triton.compile(source, target=GPUTarget("cuda", 90, 32), options={"num_warps": WARPS}).asm["cubin"]

"""The Python worker for tensor cases, driven as the runner drives it."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from harness.process import ROOT

REAL_PYTHON = ROOT / "build/tensor/current/bin/python"

# A library with known faults, under a name that has an adapter. Its "card" differs from its CPU.
FAULTY_TORCH = """\
import os, types
import numpy as np

__version__ = "0.0"
float16, float32, int32, int64, complex64 = "float16", "float32", "int32", "int64", "complex64"
state = types.SimpleNamespace(device=None, is_broken=False)
cuda = types.SimpleNamespace(synchronize=lambda: None)

class Tensor(np.ndarray):
    def numpy(self, force): return np.asarray(self)
    def requires_grad_(self): return self
    def clone(self): return self.copy()
    requires_grad = False
    def add_(self, other): self += other; return self
    def abs_(self): return abs(self)

def tensor(values, dtype, device):
    if state.is_broken and device == "cuda": raise RuntimeError("illegal address")
    return np.array(values, dtype).view(Tensor)

def set_default_device(device): state.device = device
def add(x, y): return x + y
def log(x): return np.log(-x)
def sin(x): return np.sin(x) + 0.005
def cos(x): return np.cos(x) + 0.05
def negative(x): return (-x).astype("float16")
def square(x): return (x * x)[1:]
def sign(x): return np.sign(x) * 1000 + 1
def split(x, parts): return [x]
def sum(x, dim, keepdim): return np.ndarray.sum(x, dim, keepdims=keepdim)
def twice(x, factor=2): return x * factor
def mean(x): return x.mean() * 0
def empty_like(x): return x * 1000
def exp(x): raise ValueError("no\\nkernel")
def matmul(x, y): raise ValueError("sizes differ")
def outer(x, y): raise RuntimeError("CUDA out of memory")
def dot(x, y): return x
def reshape(x): os.abort()
def describe(x): print("values", x.tolist())
def tanh(x):
    if x.dtype == "float16" and not state.device: raise RuntimeError("not implemented for Half")
    return np.tanh(x) + (x.size == 3 and state.device == "cuda")
def tan(x):
    state.is_broken = True
    raise RuntimeError("illegal address")
"""


def tensor(*shape, dtype="float32"):
    return {"tensor": shape, "dtype": dtype}


class Worker:
    def __init__(self, folder, python, options):
        self.log = folder / "worker.log"
        ours, theirs = socket.socketpair()
        command = [python, "-B", "-m", "paddock_tensor", json.dumps(options)]
        with ours, theirs, self.log.open("w") as log:
            self.process = subprocess.Popen(
                ["sh", "-c", 'exec "$@" 3<&0 </dev/null', "sh", *command],
                stdin=theirs,
                stdout=log,
                stderr=log,
                cwd=folder,
                env=os.environ | {"PYTHONPATH": str(ROOT / "runners/host/python")},
            )
            self.channel = ours.makefile("rw")
        self.greeting = self.receive()

    def receive(self):
        return json.loads(self.channel.readline() or "null")

    def send(self, api, *args, derived=False, **kwargs):
        call = {"api": api, "args": args, "kwargs": kwargs}
        print(json.dumps({"name": json.dumps(call), "derived": derived, "call": call}), file=self.channel, flush=True)

    def ask(self, *call, **kwargs):
        self.send(*call, **kwargs)
        return self.receive()

    def says(self, *call, **kwargs):
        answer = self.ask(*call, **kwargs)
        return f"{answer['outcome']}, {answer['reason']}".removesuffix(", ")


@pytest.fixture
def start(tmp_path):
    workers = []

    def start_worker(library, reference="none", *, device="cpu", mapping=None, python=sys.executable):
        if python == sys.executable:
            (tmp_path / "torch.py").write_text(FAULTY_TORCH)
        elif not python.exists():
            pytest.skip("run scripts/setup-tensor first")
        if mapping is not None:
            text = mapping if isinstance(mapping, str) else json.dumps({reference: mapping})
            (tmp_path / "mapping.json").write_text(text, "utf-8-sig", newline="\r\n")
        path = "" if mapping is None else "mapping.json"
        options = {"device": device, "reference": reference, "mapping": path, "libraries": [library]}
        workers.append(Worker(tmp_path, python, options))
        return workers[-1]

    yield start_worker
    for worker in workers:
        worker.process.kill()
        worker.process.wait()
        worker.channel.close()


def test_it_answers_waiting_cases_in_order_and_ends_with_its_input(start):
    worker = start("numpy")
    assert worker.greeting == {"ready": True}
    worker.send("numpy.add", tensor(2, 3), tensor(3))
    worker.send("numpy.add", tensor(2, 3), tensor(0))
    worker.send("numpy.add", tensor(2, 3), tensor(0), derived=True)
    passed, listed, derived = worker.receive(), worker.receive(), worker.receive()
    assert passed == {"outcome": "passed", "reason": "", "output": "", "replace": False}
    assert (listed["outcome"], listed["reason"][:27]) == ("failed", "error: ValueError: operands")
    assert (derived["outcome"], derived["reason"][:8]) == ("skipped", "invalid:")
    worker.channel.close()
    assert worker.process.wait() == 0


def test_every_form_of_value_reaches_the_operator(start):
    worker = start("numpy")
    index = {"tuple": [{"slice": [1, None, 2]}, {"ellipsis": True}]}
    assert worker.says("numpy.ndarray.__getitem__", tensor(5, 4), index) == "passed"
    assert worker.says("numpy.full", [2], {"complex": [1, {"float": "-inf"}]}, dtype="complex64") == "passed"
    assert worker.says("numpy.ndarray.astype", tensor(2), {"dtype": "numpy.int32"}) == "passed"
    assert worker.says("numpy.ndarray.T", tensor(2, 0)) == "passed"
    assert worker.says("numpy.ndarray.astype", tensor(2), {"dtype": "os.system"}).startswith("failed, error")


def test_indices_are_in_range_and_matrices_can_be_factored(start):
    worker = start("numpy")
    assert worker.says("numpy.take", tensor(3), tensor(500, dtype="int64")) == "passed"
    assert worker.says("numpy.take_along_axis", tensor(9, 2), tensor(9, 50, dtype="int32"), 1) == "passed"
    assert worker.says("numpy.linalg.cholesky", tensor(4, 6, 6)) == "passed"


def test_only_operators_can_be_called(start, tmp_path):
    worker = start("torch", "none")
    assert "is not a tensor operator" in worker.says("torch.os.mkdir", "made", derived=True)
    worker = start("numpy")
    for call in [("numpy.save", "made", tensor(1)), ("numpy.ndarray.tofile", tensor(1), "made"), ("numpy.linalg",)]:
        assert worker.says(*call) == f"failed, error: {call[0]} is not a tensor operator, so a case may not call it"
    assert not list(tmp_path.glob("made*"))
    assert worker.says("numpy.absent", derived=True).endswith("has no numpy.absent")


def test_inputs_depend_on_the_case_alone_and_output_comes_before_the_answer(start):
    def values(*sizes):
        worker = start("torch")
        for size in sizes:
            worker.ask("torch.describe", tensor(size))
        return worker.log.read_text().removesuffix("\x1e\n").split("\x1e\n")

    two, three = values(2, 3)
    assert values(3, 2) == [three, two]
    assert two[:20] != three[:20]


@pytest.mark.parametrize(
    ("library", "reference", "options", "problem"),
    [
        ("numpy", "cpu", {}, "would compare the CPU with itself"),
        ("numpy", "numpy", {}, "would compare numpy with itself"),
        ("numpy", "none", {"device": "gpu"}, "NumPy runs only on the CPU"),
        ("paddle", "none", {}, "cannot import paddle"),
        ("numpy", "none", {"mapping": {}}, "a mapping needs another library"),
        ("torch", "numpy", {"mapping": "{\n,"}, "mapping.json is not JSON"),
        ("torch", "numpy", {"mapping": "{}"}, 'has no section "numpy"'),
        ("torch", "numpy", {"mapping": {"torch.a": "numpy.a"}}, '"keywords" and "operators"'),
        ("torch", "numpy", {"mapping": {"operators": {"torch.a(x)": "numpy.a(y)"}}}, "y is neither a parameter"),
        ("torch", "numpy", {"mapping": {"operators": {"torch.a(x)": "print(x)"}}}, "not an operator's full name"),
    ],
)
def test_bad_options_are_a_problem(start, library, reference, options, problem):
    worker = start(library, reference, **options)
    assert problem in worker.greeting["problem"]
    assert worker.process.wait() == 1


def test_shape_dtype_and_values_are_compared(start):
    worker = start("torch", "numpy")
    assert worker.says("torch.add", tensor(2, 3, dtype="complex64"), tensor(3, dtype="complex64")) == "passed"
    assert worker.says("torch.sin", tensor(3_000_000)) == "passed"
    assert worker.says("torch.sum", tensor(2, 3), dim=1, keepdim=True) == "passed"
    assert worker.says("torch.Tensor.add_", tensor(2), tensor(2)) == "passed"
    assert worker.says("torch.empty_like", tensor(9)) == "passed, values are random, and not compared"
    for call, difference in [
        (("torch.cos", tensor(3, 1_000_000)), "the output differs in 3000000 of 3000000 values: at [0, 0] it is"),
        (("torch.mean", tensor(50_000)), "the output differs in 1 of 1 values: at [] it is"),
        (("torch.log", tensor()), "the output differs in 1 of 1 values: at [] it is nan"),
        (("torch.sign", tensor(4, dtype="int64")), "the output differs in 4 of 4"),
        (("torch.negative", tensor(0)), "the output has dtype float16, expected float32"),
        (("torch.square", tensor(2, 0)), "the output has shape [1, 0], expected [2, 0]"),
        (("torch.split", tensor(4), 2), "there are 1 outputs, expected 2"),
        (("torch.Tensor.abs_", tensor(50)), "the output differs"),
    ]:
        assert worker.says(*call).startswith(f"failed, wrong result: {difference}")


@pytest.mark.parametrize("derived", [False, True])
def test_a_raise_is_judged_by_what_another_library_does(start, derived):
    worker = start("torch", "numpy")
    assert worker.says("torch.exp", tensor(0), derived=derived) == "failed, error: ValueError: no kernel"
    both = worker.says("torch.matmul", tensor(2), tensor(0), derived=derived)
    assert both.startswith("skipped, invalid: the reference")
    assert worker.says("torch.dot", tensor(2), tensor(0), derived=derived).startswith("skipped, invalid: only the")
    assert worker.says("torch.Tensor.add_", tensor(1), tensor(3), derived=derived).startswith("skipped, invalid")


@pytest.mark.parametrize("derived", [False, True])
def test_a_call_that_cannot_be_translated_fails(start, derived):
    worker = start("torch", "numpy")
    assert worker.says("torch.twice", tensor(2), derived=derived).startswith("failed, error: the mapping cannot")
    assert worker.says("torch.add", tensor(2), y=1, derived=derived).startswith("failed, error: the mapping cannot")
    assert worker.says("torch.matmul", tensor(2), y=tensor(0), derived=derived).startswith("failed, error")


def test_a_mapping_file_extends_the_built_in_one(start):
    operators = {
        "torch.twice(x, factor=2)": "numpy.multiply(x, factor)",
        "torch.log(x)": "numpy.log(numpy.negative(x))",
        "torch.sin": "numpy.cos",
        "torch.describe": None,
        "torch.cos(x)": "numpy.save('made', x)",
    }
    worker = start("torch", "numpy", mapping={"operators": operators})
    assert worker.says("torch.twice", tensor(2)) == "passed"
    assert worker.says("torch.twice", factor=3, x=tensor(2)) == "passed"
    assert worker.says("torch.log", tensor(2)) == "passed"  # Both are NaN.
    assert worker.says("torch.sum", tensor(2, 3), dim=1, keepdim=False) == "passed"
    assert worker.says("torch.sin", tensor(9)).startswith("failed, wrong result")
    assert worker.says("torch.describe", tensor(2)).startswith("skipped, not compared")
    assert "numpy.save is not a tensor operator" in worker.says("torch.cos", tensor(2))


def test_a_card_is_compared_with_the_cpu(start):
    worker = start("torch", "cpu", device="gpu")
    assert worker.says("torch.tanh", tensor(2)) == "passed"
    assert worker.says("torch.tanh", tensor(2, dtype="float16")) == "passed"
    assert worker.says("torch.tanh", tensor(3)).startswith("failed, wrong result")
    assert worker.says("torch.tanh", tensor(3, dtype="float16")).startswith("failed, wrong result")
    assert worker.says("torch.exp", tensor(2)).startswith("failed, error")
    assert worker.says("torch.exp", tensor(0), derived=True).startswith("skipped, invalid")
    broken = worker.ask("torch.tan", tensor(0), derived=True)
    assert (broken["outcome"], broken["replace"]) == ("failed", True)


def test_running_out_of_memory_is_never_invalid(start):
    worker = start("torch")
    for call in [("torch.outer", tensor(1), tensor(1)), ("torch.sin", tensor(2**31, 2**20))]:
        answer = worker.ask(*call, derived=True)
        assert (answer["outcome"], answer["reason"][:14], answer["replace"]) == ("failed", "out of memory:", True)


@pytest.mark.parametrize(("library", "reference"), [("torch", "numpy"), ("numpy", "torch")])
def test_the_output_says_whether_it_was_the_reference_that_crashed(start, library, reference):
    worker = start(library, reference, mapping={"operators": {"numpy.ravel": "torch.reshape"}})
    assert worker.ask("torch.reshape" if library == "torch" else "numpy.ravel", tensor(1)) is None
    assert worker.process.wait() == -signal.SIGABRT
    assert ("Calling the reference" in worker.log.read_text()) == (reference == "torch")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("library", "reference"), [("paddle", "torch"), ("paddle", "numpy"), ("torch", "numpy"), ("numpy", "torch")]
)
def test_real_libraries_agree(start, library, reference):
    worker = start(library, reference, python=REAL_PYTHON)
    assert worker.says(f"{library}.matmul", tensor(2, 0), tensor(0, 3)) == "passed"
    assert worker.says(f"{library}.multiply", tensor(2, 3, dtype="complex64"), tensor(3, dtype="complex64")) == "passed"
    assert worker.says(f"{library}.sum", tensor(2, 3, dtype="int32"), axis=1) == "passed"
    assert worker.says(f"{library}.linalg.inv", tensor(2, 3, 3, dtype="float64")) == "passed"
    assert worker.says(f"{library}.matmul", tensor(2, 3), tensor(0, 3), derived=True).startswith("skipped, invalid")
    worker.channel.close()
    assert worker.process.wait() == 0


@pytest.mark.slow
@pytest.mark.parametrize("reference", ["torch", "numpy"])
def test_real_narrow_floats_and_operators_in_place(start, reference):
    worker = start("paddle", reference, python=REAL_PYTHON)
    for dtype in ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"]:
        assert worker.says("paddle.cast", tensor(200), dtype) == "passed"
        assert worker.says("paddle.cast", tensor(200, dtype=dtype), {"dtype": "FP32"}) == "passed"
    assert worker.says("paddle.Tensor.add_", tensor(2, 3), tensor(3)) == "passed"
    assert worker.says("paddle.Tensor.__setitem__", tensor(4, 3), 1, tensor(3)) == "passed"


@pytest.mark.slow
def test_real_gradients_are_compared(start):
    # Each has the right values. The first has twice the gradient, and the second has one where Paddle has none.
    operators = {
        "paddle.assign(x)": "torch.sub(torch.mul(x, 2), torch.detach(x))",
        "paddle.zeros_like(x)": "torch.sub(x, torch.detach(x))",
    }
    worker = start("paddle", "torch", mapping={"operators": operators}, python=REAL_PYTHON)
    assert worker.says("paddle.nn.functional.softmax", tensor(2, 3)) == "passed"
    assert worker.says("paddle.assign", tensor(9)).startswith("failed, wrong result: the gradient of tensor 1 differs")
    assert worker.says("paddle.zeros_like", tensor(9)) == "failed, wrong result: the gradient of tensor 1 is missing"

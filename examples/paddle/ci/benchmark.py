"""Times the library, and prints the result as Google Benchmark does."""

import json
import timeit

CALLS = 100
CASES = {"softmax": "softmax([1.0] * 100)", "matmul": "matmul([[1.0] * 8] * 8, [[2.0] * 8] * 8)"}

results = []
for name, call in CASES.items():
    seconds = min(timeit.repeat(f"kernels.{call}", "import kernels", number=CALLS)) / CALLS
    results.append({"name": name, "real_time": seconds * 1e9, "time_unit": "ns"})
print(json.dumps({"benchmarks": results}))

welcome: |
  你的 PR 提交成功，感谢你对开源项目的贡献！请关注后续 CI 自动化测试结果，详情请参考 [CI 手册](https://example.org/ci-manual)。

  Your PR has been submitted. Thanks for your contribution! Please wait for the CI's results, and see the
  [CI manual](https://example.org/ci-manual) for details.

template:
  - heading: PR Category
    values:
      [User Experience, Execute Infrastructure, Operator Mechanism, CINN, Custom Device, Performance Optimization,
       Distributed Strategy, Parameter Server, Communication Library, Auto Parallel, Inference, Environment Adaptation]
  - heading: PR Types
    values:
      [New features, Bug fixes, Improvements, Performance, BC Breaking, Deprecations, Docs, Devs, Not User Facing,
       Security, Others]
  - heading: Description
  - heading: [是否引起精度变化, Precision changes]
    values: [是, 否, "Yes", "No"]
  - branches: ["release/**"]
    links-pull-request: true
    message: A change goes into develop first.

skip:
  allowed: [ci-lead, release-manager, example-org/ci-maintainers]

# Every login and team is a placeholder, and the paths and patterns are examples of each kind of rule.
approvals:
  # A path.
  - name: Build files
    paths: [CMakeLists.txt, cmake, setup.py, python/setup.py.in]
    approvers: [build-1, build-2]
  - name: Third-party code
    paths: [third_party, .gitmodules]
    approvers: [build-1, build-2]
  - name: Python requirements
    paths: [python/requirements.txt, python/unittest_py/requirements.txt]
    approvers: [build-1, build-2]
  - name: Docker images
    paths: [tools/dockerfile]
    approvers: [ci-1, ci-2]
  - name: CI and its policy
    paths: [.paddock, .github, ci]
    approvers: [ci-1, ci-2]
  - name: Code style settings
    paths: [.pre-commit-config.yaml, .clang-format, .clang-tidy, pyproject.toml]
    approvers: [style-1, style-2]
  - name: Public API
    paths: ["python/paddle/**/__init__.py"]
    approvers: [api-1, api-2]
  - name: Tensor API
    paths: [python/paddle/tensor, "!**.md"]
    approvers: [api-1, api-2]
  - name: Type hints
    paths: ["python/paddle/_typing", "**.pyi"]
    approvers: [api-1, api-2]
  - name: Operator definitions
    paths: ["paddle/phi/ops/yaml/*.yaml"]
    approvers: [ops-1, ops-2]
  - name: Legacy operator definitions
    paths: [paddle/phi/ops/yaml/legacy, paddle/phi/ops/yaml/inconsistent]
    approvers: [ops-1, ops-2]
  - name: Core tensor types
    paths: [paddle/phi/core/dense_tensor.h, paddle/phi/core/tensor_base.h, paddle/phi/core/tensor_meta.h]
    approvers: [core-1, core-2]
  - name: Kernel registry
    paths: ["paddle/phi/core/kernel_*.h"]
    approvers: [core-1, core-2]
  - name: C++ API headers
    paths: [paddle/phi/api/include, paddle/phi/api/ext]
    approvers: [core-1, core-2]
  - name: Custom device interface
    paths: [paddle/phi/capi, paddle/phi/backends/device_ext.h]
    approvers: [device-1, device-2]
  - name: Memory allocation
    paths: [paddle/phi/core/memory, "!**_test.cc"]
    approvers: [core-1, core-2]
  - name: Program format
    paths: ["**/framework.proto"]
    approvers: [core-1, core-2]
  - name: IR core
    paths: [paddle/pir/include, paddle/pir/src]
    approvers: [compiler-1, compiler-2]
  - name: CINN
    paths: [paddle/cinn, "!**_test.cc"]
    approvers: [compiler-1, compiler-2]
  - name: Autograd engine
    paths: [paddle/fluid/eager/backward.cc, paddle/fluid/eager/grad_node_info.h]
    approvers: [core-1, core-2]
  - name: Composite rules
    paths: [paddle/fluid/primitive, python/paddle/decomposition]
    approvers: [compiler-1, compiler-2]
  - name: Distributed API
    paths: [python/paddle/distributed, "!python/paddle/distributed/launch"]
    approvers: [distributed-1, distributed-2]
  - name: Sharding rules
    paths: [paddle/phi/infermeta/spmd_rules]
    approvers: [distributed-1, distributed-2]
  - name: Inference API
    paths: ["paddle/fluid/inference/api/paddle_*.h"]
    approvers: [inference-1, inference-2]
  - name: XPU operator lists
    paths: ["paddle/phi/backends/xpu/*_op_list.cc"]
    approvers: [device-1, device-2]
  - name: Test base class
    paths: [test/legacy_test/op_test.py]
    approvers: [qa-1, qa-2]
  - name: Test exemptions
    paths: [test/white_list]
    approvers: [qa-1, qa-2]

  # A kind of change.
  - name: New legacy operator
    paths: [paddle/fluid/operators]
    change: added
    approvers: [ops-1, ops-2]
  - name: New file in the old Python package
    paths: [python/paddle/base]
    change: added
    approvers: [api-1, api-2]
  - name: New binary file
    paths: ["**.so", "**.a", "**.whl", "**.tar.gz", "**.npz"]
    change: added
    approvers: [build-1, build-2]
  - name: Deleted test
    paths: [test, tests]
    change: deleted
    message: Say in the description what covers this now.
    approvers: [qa-1, qa-2]
  - name: Removed public module
    paths: ["python/paddle/**.py"]
    change: [deleted, renamed]
    approvers: [api-1, api-2]

  # An added or a removed line.
  - name: const_cast
    paths: ["**.cc", "**.h", "**.cu", "**.cuh"]
    added: const_cast
    message: Prefer an interface that needs no cast.
    approvers: [core-1, core-2]
  - name: Printing from C++
    paths: [paddle, "!**_test.cc"]
    added: ['std::(cout|cerr)', '\bprintf\(']
    except-lines: '^\s*//'
    message: Use VLOG.
    approvers: [style-1, style-2]
  - name: Printing from Python
    paths: ["python/**.py"]
    added: '\bprint\('
    except-lines: '^\s*(#|>>>|\.\.\.)'
    approvers: [style-1, style-2]
  - name: Fatal log
    paths: ["**.cc", "**.h", "**.cu", "**.cuh"]
    added: 'LOG\(FATAL\)'
    message: Use PADDLE_THROW, with an error type and a message.
    approvers: [core-1, core-2]
  - name: Bare check
    paths: ["**.cc", "**.h", "**.cu", "**.cuh"]
    added: ['\bPADDLE_ENFORCE\(', '\bCHECK(_[A-Z]{2})?\(']
    approvers: [core-1, core-2]
  - name: Removed check
    paths: ["**.cc", "**.h", "**.cu", "**.cuh"]
    removed: PADDLE_ENFORCE
    approvers: [core-1, core-2]
  - name: New flag
    paths: ["**.cc", "**.h", "**.cu", "**.cuh"]
    added: '(PHI|PD)_DEFINE_\w+\('
    approvers: [core-1, core-2]
  - name: Legacy header in phi
    paths: [paddle/phi]
    added: '#include "paddle/fluid/'
    approvers: [core-1, core-2]
  - name: mutable_data in a kernel
    paths: [paddle/phi/kernels]
    added: mutable_data
    approvers: [ops-1, ops-2]
  - name: Shared buffer in a kernel
    paths: [paddle/phi/kernels]
    added: 'Share(Data|Buffer)With'
    approvers: [ops-1, ops-2]
  - name: Kernel registration
    paths: [paddle/phi/kernels]
    added: PD_REGISTER_KERNEL
    removed: PD_REGISTER_KERNEL
    approvers: [ops-1, ops-2]
  - name: Device synchronisation
    paths: ["**.cc", "**.h", "**.cu", "**.cuh"]
    added: '(cuda|hip)(Device|Stream)Synchronize'
    approvers: [device-1, device-2]
  - name: using namespace in a header
    paths: ["**.h"]
    added: 'using namespace'
    approvers: [style-1, style-2]
  - name: Silenced linter
    paths: [paddle, python]
    added: [NOLINT, '# noqa', '# type: ignore']
    approvers: [style-1, style-2]
  - name: Deprecated API
    paths: ["python/**.py"]
    added: '@deprecated'
    removed: '@deprecated'
    approvers: [api-1, api-2]
  - name: Dynamic evaluation
    paths: ["python/**.py"]
    added: ['\b(eval|exec)\(', 'pickle\.loads?\(', 'shell=True']
    approvers: [security-1, security-2]
  - name: Skipped example
    paths: ["python/**.py"]
    added: 'doctest: \+SKIP'
    approvers: [api-1, api-2]
  - name: Skipped test
    paths: [test, tests]
    added: ['unittest\.skip', 'pytest\.mark\.(skip|xfail)', GTEST_SKIP]
    approvers: [qa-1, qa-2]
  - name: Tolerance of a test
    paths: [test, tests]
    added: '\b(atol|rtol|max_relative_error)\b'
    approvers: [qa-1, qa-2]
  - name: Gradient check turned off
    paths: [test]
    added: [no_grad_set, skip_check_grad_ci]
    approvers: [qa-1, qa-2]
  - name: Test timeout or card use
    paths: ["test/**/CMakeLists.txt"]
    added: [TIMEOUT, 'RUN_TYPE=(DIST|EXCLUSIVE)']
    approvers: [ci-1, ci-2]
  - name: Compiler warnings
    paths: ["**/CMakeLists.txt", "**.cmake"]
    added: '-Wno-'
    removed: '-Werror'
    approvers: [build-1, build-2]

  # Size.
  - name: Large change
    min-files: 20
    min-added-lines: 1000
    message: Split it if you can.
    approvers: [core-1, core-2]

  # One thing changed, and another did not.
  - name: Kernel without a test
    paths: [paddle/phi/kernels, src]
    unchanged: [test, tests]
    approvers: [qa-1, qa-2]
  - name: Operator without its version
    paths: [paddle/phi/ops/yaml/ops.yaml]
    removed: '^\s*args\s*:'
    unchanged: [paddle/phi/ops/yaml/op_version.yaml]
    approvers: [inference-1, inference-2]
  - name: New operator without a gradient
    paths: [paddle/phi/ops/yaml/ops.yaml]
    added: '^- op\s*:'
    unchanged: [paddle/phi/ops/yaml/backward.yaml]
    approvers: [ops-1, ops-2]
  - name: Shape rule without its symbolic twin
    paths: ["paddle/phi/infermeta/*.cc"]
    unchanged: ["**/infer_symbolic_shape/**"]
    approvers: [compiler-1, compiler-2]

  # The description, and the base branch.
  - name: Numerical precision
    answer: {heading: [是否引起精度变化, Precision changes], is: [是, "Yes"]}
    count: all
    approvers: [precision-1, precision-2, precision-3, precision-4]
  - name: Breaking change
    answer: {heading: PR Types, is: BC Breaking}
    count: 2
    approvers: [api-1, api-2, example-org/architects]
  - name: Release branch
    branches: ["release/**"]
    approvers: [release-manager]

rerun:
  rules:
    all-failed: all-failed
    approval: Check approval
    codestyle: Check bypass for codestyle / Check bypass
    clone: Clone-linux / Clone Paddle
    build: Linux-build / Build
    cpu: Linux-CPU / Build and test
    npu: Linux-NPU / Test
    xpu: Linux-XPU / Check bypass for XPU / Check bypass
    xpu build: Linux-XPU / Build
    xpu test: Linux-XPU / Test
    inference: PR-CI-Inference / Check bypass for inference / Check bypass
    inference build: PR-CI-Inference / Build
    inference test: PR-CI-Inference / Test
    distribute: Distribute-stable / Build
    distribute test: Distribute-stable / Test
    sot: PR-CI-SOT / Check bypass for SOT / Check bypass
    static-check: Static-Check / Test
    api-benchmark: Api-Benchmark / Check bypass for Api-Benchmark / Check bypass
    ce-cinn: CE-CINN-Framework / CINN
    ce whl: CE-Framework / Whl
    ce infer: CE-Framework / Infer
    ce test: CE-Framework / Test
    coverage: Coverage clone / Clone Paddle
    coverage docker: Coverage build docker / Build docker
    coverage build: Coverage build
    coverage test: Coverage test

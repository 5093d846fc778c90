"""The whole stack's smoke test: checks the kernels, runs a model, trains one, reads the report."""

from __future__ import annotations

from pathlib import Path
from runpy import run_path

with run_path(str(Path(__file__).parents[1] / "common/__init__.py"))["helpers"]():
    from common import check
    from common.smoke import SmokeTest


class StackTest(SmokeTest):
    def expectations(self) -> dict[str, str]:
        """What the libraries must say at run time, if the graph got what it asked for."""
        core = self.dependencies["mxnet-core"]
        options = core.options
        onednn = check.upstream(str(options.onednn_version)) if options.with_onednn else "off"
        report = {
            "mxnet-core": str(core.ref.version),
            "mkl": "off",
            "onednn": onednn,
            "threading": str(options.threading),
        }
        if options.with_mkl:
            # Intel's 2025.3.1 calls itself 2025.3.0, so the last number is not compared.
            version = core.dependencies["mkl"].ref.version
            report["mkl"] = f"{version.major}.{version.minor}"
        arguments = [f"{key}={value}" for key, value in report.items()]
        if options.with_onednn and core.dependencies["onednn"].options.workload == "inference":
            arguments.insert(0, "--inference")
        return {"EXPECTED_REPORT": ";".join(arguments)}

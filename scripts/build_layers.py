"""Builds the Lambda layers in build/layers, on any platform and without Docker, and checks each function's size.

python scripts/build_layers.py PATH_TO_PYTHON_3_13
"""

import shutil
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
LAYERS = ROOT / "build" / "layers"
UV = [sys.executable, "-m", "uv", "--quiet", "pip"]
# Amazon Linux 2023 has glibc 2.34.
FOR_LAMBDA = ["--python-platform", "x86_64-manylinux_2_34", "--python-version", "3.13", "--only-binary", ":all:"]
# Lambda allows 250. The rest is kept free, so that updating a library cannot stop a deployment.
MAX_FUNCTION_BYTES = 220 * 2**20
AWS_SERVICES = {
    "dynamodb",
    "events",
    "lambda",
    "s3",
    "secretsmanager",
    "sqs",
    "stepfunctions",
    "sts",
    "textract",
    "xray",
}
UNUSED = [
    "bin",
    "**/tests",
    "**/*.pyi",
    "**/*.h",
    "**/*.pyx",
    "numpy/f2py",
    # For Python 2, so it does not compile.
    "olefile/olefile2.py",
    # Only its English word list is used.
    "spellchecker/resources/[!e]?.json.gz",
    "spellchecker/resources/e[!n].json.gz",
    "onnxruntime/quantization",
    "onnxruntime/tools",
    "onnxruntime/transformers",
    # The Python module has the whole runtime linked in. This copy is for C programs.
    "onnxruntime/capi/libonnxruntime.so*",
]


def pins(*layers: str) -> set[str]:
    wanted = [ROOT / "layers" / layer / "requirements.txt" for layer in layers]
    limits = [f"--constraint={ROOT / 'requirements.lock'}", f"--excludes={ROOT / 'layers' / 'unused.txt'}"]
    command = [*UV, "compile", "--no-header", "--no-annotate", f"--output-file={LAYERS / 'pins.txt'}"]
    subprocess.run([*command, *FOR_LAMBDA, *limits, *wanted], check=True)
    return set((LAYERS / "pins.txt").read_text().split())


def install(layer: str, libraries: set[str]) -> Path:
    folder = LAYERS / layer / "python"
    options = ["--python", sys.executable, "--no-deps", "--link-mode", "copy", f"--target={folder}"]
    subprocess.run([*UV, "install", *FOR_LAMBDA, *options, *sorted(libraries)], check=True)
    unused = [path for pattern in UNUSED for path in folder.glob(pattern)]
    unused += [path for path in folder.glob("botocore/data/*/") if path.is_dir() and path.name not in AWS_SERVICES]
    for path in unused:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return folder


def function_sizes() -> dict[str, int]:
    # This loader leaves out the tags, so `!Ref CoreLayer` reads as the layer's name.
    template = yaml.load((ROOT / "template.yaml").read_text(), yaml.BaseLoader)
    properties = {name: resource.get("Properties", {}) for name, resource in template["Resources"].items()}
    sizes = {}
    for name, function in properties.items():
        if "CodeUri" in function:
            layers = template["Globals"]["Function"]["Layers"] + function.get("Layers", [])
            folders = [function["CodeUri"], *(properties[layer]["ContentUri"] for layer in layers)]
            sizes[name] = sum(
                path.stat().st_size for one in folders for path in (ROOT / one).rglob("*") if path.is_file()
            )
    return sizes


def check_sizes(sizes: dict[str, int]) -> None:
    for name, size in sizes.items():
        print(f"{name:24} {size / 2**20:6.1f} MB")
    if too_large := [name for name, size in sizes.items() if size > MAX_FUNCTION_BYTES]:
        sys.exit(f"Over 220 MB with their layers: {', '.join(too_large)}.")


def main(python: str) -> None:
    shutil.rmtree(LAYERS, ignore_errors=True)
    LAYERS.mkdir(parents=True)
    core = pins("core")
    package = ROOT / "layers" / "core" / "citewell"
    shutil.copytree(package, install("core", core) / "citewell", ignore=shutil.ignore_patterns("__pycache__"))
    install("parsers", pins("core", "parsers") - core)
    install("assistants", pins("core", "assistants") - core)
    install("connectors", pins("core", "connectors") - core)
    install("search", pins("core", "search") - core)
    # A layer is read-only, so without bytecode every cold start compiles it all. Zipping changes the files' times.
    options = ["-q", "-j", "0", "--invalidation-mode", "unchecked-hash", "-s", str(LAYERS), "-p", "/opt"]
    subprocess.run([python, "-W", "ignore", "-m", "compileall", *options, LAYERS], check=True)
    check_sizes(function_sizes())


if __name__ == "__main__":
    main(sys.argv[1])

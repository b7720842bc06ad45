"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

ModelPath = Annotated[Path, Option("--model", help="The model's folder.")]
CorpusPath = Annotated[Path, Option("--corpus", help="The folder that build-vocab wrote.")]
Quoted = Annotated[
    Path | None, Option("--corpus", help="The model's corpus folder, for its sentences, if it has moved.")
]
OutFolder = Annotated[Path, Option("--out", help="The folder to write.")]
OutFile = Annotated[Path | None, Option("--out", help="A file to write, in place of standard output.")]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]
Raw = Annotated[bool, Option("--raw", help="Leave out the correction for counts.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Top = Annotated[int, Option(help="How many to list.")]
Scorer = Annotated[
    str | None, Option(help="calibrated, combined, patterns, entail or mapped.  [default: the model's]")
]
Encoding = Annotated[str | None, Option(help="The input's encoding, such as cp1252.")]
Threads = Annotated[int | None, Option(help="[default: the usable cores]")]
Datasets = Annotated[
    list[str] | None, Option("--dataset", help="A benchmark, `all`, or a file of pairs. Repeatable.")
]

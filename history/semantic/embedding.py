"""Turns text into unit vectors, with a sentence model on ONNX Runtime. Part of the `semantic` extra."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ..base.errors import BadInput, SondageError

# ONNX Runtime reports to its makers unless told otherwise before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # they would draw over the explorer
os.environ.setdefault("HF_HUB_VERBOSITY", "error")

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS = 256
_MOST_THREADS = 4
_SILENT = 4  # ONNX Runtime's level for fatal errors only


class Embedder:
    """`model` is a folder's full path or a name on Hugging Face. `downloading` is called before any download."""

    def __init__(self, model: str, downloading: Callable[[], None] = lambda: None) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        tokenizer_file, weights = _files_of(model, downloading)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _SILENT
        try:
            tokenizer = Tokenizer.from_file(tokenizer_file)
            tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._inputs = {each.name for each in self._session.get_inputs()}
            outputs = [each.name for each in self._session.get_outputs()]
            self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            self.dimensions = len(self.embed("a first try"))
        except Exception as error:  # ONNX Runtime's errors share no narrower class
            reason = str(error).strip().partition("\n")[0]
            raise SondageError(f"cannot use the model in {tokenizer_file.parent}: {reason}") from error
        self.fingerprint = _fingerprint(tokenizer_file, weights)

    def embed(self, text: str) -> NDArray[np.float32]:
        # One text a run: a quantised model scales a batch as a whole, so a vector would depend on its neighbours.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        (states,) = self._session.run([self._output], {name: given[name] for name in self._inputs & given.keys()})[0]
        vector: NDArray[np.float32] = (states.mean(axis=0) if states.ndim == 2 else states).astype(np.float32)
        return vector / np.float32(np.linalg.norm(vector) or 1)

    def embed_all(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
            return list(threads.map(self.embed, texts))


def _files_of(model: str, downloading: Callable[[], None]) -> tuple[Path, Path]:
    # Never relative: whichever repository the command runs in could then supply the model.
    folder = Path(os.path.expanduser(model))
    if folder.is_absolute() and folder.is_dir():
        found = _pair(lambda name: folder / name if (folder / name).is_file() else None)
    elif folder.is_absolute():
        raise BadInput(f"semantic_model is {model!r}, and there is no such folder.")
    else:
        found = _from_hub(model, downloading)
    if found is None:
        raise BadInput(f"semantic_model {model!r} needs {_TOKENIZER} and one of {', '.join(_WEIGHTS)}.")
    return found


def _pair(fetch: Callable[[str], Path | None]) -> tuple[Path, Path] | None:
    tokenizer = fetch(_TOKENIZER)
    weights = next(filter(None, map(fetch, _WEIGHTS)), None) if tokenizer else None
    return (tokenizer, weights) if tokenizer and weights else None


def _from_hub(model: str, downloading: Callable[[], None]) -> tuple[Path, Path] | None:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError, RemoteEntryNotFoundError

    def on_disk(name: str) -> Path | None:
        path = try_to_load_from_cache(model, name)
        return Path(path) if isinstance(path, str) else None

    def download(name: str) -> Path | None:
        try:
            return Path(hf_hub_download(model, name))
        except RemoteEntryNotFoundError:
            return None
        except Exception as error:  # the file system's, the hub's, or those of whichever HTTP client it uses
            reason = str(error).strip().partition("\n")[0]
            advice = "Without a connection, set semantic_model to a folder that holds the model."
            raise SondageError(f"cannot download {model} from Hugging Face: {reason}\n{advice}") from error

    try:
        found = _pair(on_disk)
    except HFValidationError as error:
        raise BadInput(
            f"semantic_model {model!r} is neither a folder's full path nor a name on Hugging Face."
        ) from error
    if found is None:
        downloading()
    return found or _pair(download)


def _fingerprint(*files: Path) -> str:
    """The same for the same model wherever it lies, and different once it is updated."""
    marks = []
    for path in files:
        checksum = 0
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                checksum = crc32(block, checksum)
        marks.append((path.stat().st_size, checksum))
    return blake2b(repr((marks, _MOST_TOKENS)).encode(), digest_size=8).hexdigest()

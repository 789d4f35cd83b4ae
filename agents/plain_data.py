"""A model as text, for an env's `spec`, which other libraries save as JSON."""

import base64
from pathlib import Path
from tempfile import TemporaryDirectory

from ..envs import InputError
from .mechanics.model import MechanicsModel
from .models.effect import EffectModel
from .models.model import Model
from .models.paper import PaperModel

UNTRAINED, SAVED = "MechanicsModel()", "base64:"


def as_plain_data(model: Model | str) -> Model | str:
    """A user's own kind stays as it is, since it may not know how to save itself."""
    if isinstance(model, str) or type(model) not in (EffectModel, PaperModel, MechanicsModel):
        return model
    if not model.classes:
        return UNTRAINED
    with TemporaryDirectory() as folder:
        model.save(file := Path(folder, "model.npz"))
        return SAVED + base64.b64encode(file.read_bytes()).decode()


def from_plain_data(model: Model | str) -> Model:
    if not isinstance(model, str):
        return model
    if model == UNTRAINED:
        return MechanicsModel()
    if not model.startswith(SAVED):
        raise InputError(f"Give a model, and not {model!r}. `Model.load` opens a saved one.")
    with TemporaryDirectory() as folder:
        (file := Path(folder, "model.npz")).write_bytes(base64.b64decode(model.removeprefix(SAVED)))
        return Model.load(file)

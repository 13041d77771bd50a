"""What happens between steps: the progress bar, a check on the loss, and checkpoints."""

import math
import time
from collections.abc import Callable
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState
from transformers.utils.logging import tqdm

from em_training.contract.errors import UserError

RESUME_EVERY_SECONDS = 180


class Progress(TrainerCallback):
    def __init__(self, name: str) -> None:
        self.name = name

    def on_train_begin(self, args: Any, state: TrainerState, *_: Any, **__: Any) -> None:
        self.bar = tqdm(desc=self.name, initial=state.global_step, total=state.max_steps)

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.bar.update()

    def on_log(self, args: Any, state: TrainerState, *_: Any, **__: Any) -> None:
        if "loss" in state.log_history[-1]:
            self.bar.set_postfix(loss=state.log_history[-1]["loss"], refresh=False)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self.bar.close()


class StopIfDiverged(TrainerCallback):
    def on_log(self, args: Any, state: TrainerState, *_: Any, **__: Any) -> None:
        log = state.log_history[-1]
        if not math.isfinite(log.get("loss", 0) + log.get("grad_norm", 0)):
            raise UserError(f"Training diverged by step {log['step']}. Lower the learning rate.")


class Checkpoints(TrainerCallback):
    """Calls `keep(step, held-out loss)` every so many steps and after the last one."""

    def __init__(self, every: int | None, keep: Callable[[int, float | None], None]) -> None:
        self.every = every
        self.keep = keep
        self.saved_at = time.monotonic()

    def on_step_end(
        self, args: Any, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        last = state.global_step == state.max_steps
        due = self.every is not None and state.global_step % self.every == 0
        stale = time.monotonic() - self.saved_at > RESUME_EVERY_SECONDS
        # The loss since the last log is not part of the saved state, so save only with a log.
        control.should_log = control.should_log or due or last
        control.should_evaluate = due or last
        control.should_save = (due or stale) and control.should_log and not last

    def on_evaluate(self, args: Any, state: TrainerState, *_: Any, **kwargs: Any) -> None:
        self.keep(state.global_step, kwargs["metrics"].get("eval_loss"))

    def on_save(self, *_: Any, **__: Any) -> None:
        self.saved_at = time.monotonic()

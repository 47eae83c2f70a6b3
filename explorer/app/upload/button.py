"""The button that takes a file from the browser."""

from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui

from jumpforest.engine.tables.limits import LARGEST_UPLOAD
from jumpforest.explorer.widgets.buttons import SMALL


class UploadButton(pmui.FileInput):  # type: ignore[misc]
    """`on_file` gets the content and the name, and `on_failure` the browser's reason."""

    def __init__(
        self, label: str, on_file: Callable[[bytes, str], None], on_failure: Callable[[str], None]
    ) -> None:
        super().__init__(
            label=label,
            uploaded_label=label,
            max_file_size=LARGEST_UPLOAD,
            variant="outlined",
            margin=0,
            **SMALL,
        )
        self._on_file, self._on_failure = on_file, on_failure

    def _handle_msg(self, message: dict[str, Any]) -> None:
        """The library itself reports neither a file that is too large nor an empty one."""
        if message["status"] == "error":
            self._on_failure(str(message["error"]))
            return
        super()._handle_msg(message)
        if message["status"] == "finished":
            self._on_file(self.value or b"", self.filename or "")
            # This frees the bytes, and lets the same file be chosen again.
            self.param.update(value=None, filename=None)

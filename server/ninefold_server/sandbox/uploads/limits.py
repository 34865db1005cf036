"""How large an upload may be."""

from pydantic import BaseModel, ConfigDict, PositiveInt

from ninefold_server.model.errors import InputError


class UploadError(InputError):
    """An upload is refused, or what to build from it cannot be told."""


class UploadLimits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    upload_mb: PositiveInt = 64
    unpacked_mb: PositiveInt = 128
    files: PositiveInt = 5000

    def check_upload(self, name: str, size: int) -> None:
        if size > self.upload_mb << 20:
            raise UploadError(
                f"{name} is over the limit of {self.upload_mb} MB for an upload; "
                "leave out what the bot does not need"
            )

    def check_contents(self, sizes: dict[str, int]) -> None:
        if len(sizes) > self.files:
            raise UploadError(
                f"the upload has over the limit of {self.files:,} files; "
                "leave out what the bot does not need, or bundle it"
            )
        if sum(sizes.values()) > self.unpacked_mb << 20:
            largest = max(sizes, key=sizes.__getitem__)
            raise UploadError(
                f"the upload unpacks to over the limit of {self.unpacked_mb} MB; "
                f"its largest file is {largest}, at {sizes[largest] / 2**20:,.1f} MB. "
                "From a starter, send the file that `make dist` makes"
            )


DEFAULT_LIMITS = UploadLimits()

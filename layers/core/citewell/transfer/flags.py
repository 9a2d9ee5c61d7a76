"""What a reset deletes."""

from pydantic import BaseModel


class ResetFlags(BaseModel):
    delete_documents: bool = True
    delete_uploaded_files: bool = True
    delete_custom_inputs: bool = True
    delete_collections: bool = True
    delete_api_keys: bool = False

    @property
    def originals(self) -> list[str]:
        """The kinds of original to delete."""
        return [kind for kind in ("uploaded_files", "custom_inputs") if getattr(self, f"delete_{kind}")]

    @property
    def reaches_files(self) -> bool:
        return self.delete_documents or bool(self.originals)

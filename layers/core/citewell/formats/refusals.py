"""Why a file cannot be read, and what to do about it."""

from citewell.errors import UnreadableFile

HOW_TO_GET_OCR = (
    "Install Tesseract (apt install tesseract-ocr), deploy to AWS with Textract=true, or set VISION_MODEL. "
    "Then reprocess the file."
)


def empty_file() -> UnreadableFile:
    return UnreadableFile("The file is empty. Upload it again with its content.", code="empty_file")


def no_text() -> UnreadableFile:
    return UnreadableFile("No text was found in the file. Check that it is the right file.", code="no_text")


def needs_ocr() -> UnreadableFile:
    return UnreadableFile(f"The file is a scan or an image, so it needs OCR. {HOW_TO_GET_OCR}", code="needs_ocr")


def password_protected() -> UnreadableFile:
    return UnreadableFile(
        "The file is protected by a password or by rights management. Save a copy without that, and upload the copy.",
        code="password_protected",
    )


def corrupt_file(extension: str) -> UnreadableFile:
    return UnreadableFile(
        f"The file is damaged or cut short: it is not valid {extension.upper()}. "
        "Save it again from the program that made it, or give it its real extension.",
        code="corrupt_file",
    )


def reader_failed(extension: str, error: Exception) -> UnreadableFile:
    return UnreadableFile(
        f"Citewell's {extension.upper()} reader failed on this file ({type(error).__name__}), which may well be sound. "
        "Save it in another format, such as PDF, and please report this.",
        code="reader_failed",
    )


def not_unpacked() -> UnreadableFile:
    return UnreadableFile(
        "It is damaged, or packed by a rare method. Pack it again as a plain ZIP.", code="corrupt_file"
    )


def unsupported_format(what: str, mend: str) -> UnreadableFile:
    return UnreadableFile(f"The file is {what}, which is not supported. {mend}", code="unsupported_format")

"""All that is wrong with an image: what is measured, and the blur that takes a search."""

from ..core.image import Image
from ..measuring.findings import Finding, findings
from .blur import BlurSearch


def blur_findings(image: Image) -> list[Finding]:
    """The blur, if there is one. Only a single picture is searched: a stack's comes from its optics."""
    if len(image.planes) > 1:
        return []
    _, finding = image.planes[0].measured(BlurSearch, None).result()
    return [finding] if finding.amount else []


def diagnosis(image: Image) -> list[Finding]:
    """The findings of every kind."""
    return findings(image) + blur_findings(image)

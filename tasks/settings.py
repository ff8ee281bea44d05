"""A workspace's settings, with the checks that need the reader, the models or Great Expectations."""

from schemas.settings import Settings
from warehouse.workspace import Workspace


def checked_settings(workspace: Workspace) -> Settings:
    """Each check imports its libraries only where the settings need it, since they take seconds."""
    settings = workspace.settings()
    if settings.sources or settings.parameters:
        from riverwq.reading.detection.headers import check_reading_settings

        check_reading_settings(settings)
    if settings.training.skip:
        from riverwq.training.targets import check_skipped

        check_skipped(settings.training.skip)
    if settings.validations:
        from riverwq.intake.own_validation import check_own

        check_own(settings.validations)
    if settings.limits.rules:
        from riverwq.limits.limit import limits_of

        limits_of(settings)
    if settings.wqi.profiles:
        from riverwq.limits.units import with_stored_standards

        return with_stored_standards(settings)
    return settings

import pytest

from tests.challenge.access.findings_scenario import FindingsScenario, publish_findings
from tests.challenge.access.scenario import AccessScenario


@pytest.fixture
def scenario(blind, organizer_client, alice, bob, outsider):
    return AccessScenario(blind, organizer_client, alice, bob, outsider)


@pytest.fixture
def build_findings_scenario(organizer, organizer_client, alice, bob, outsider, tmp_path):
    """A function that takes a key of `RULES`, and returns the scenario under those rules."""

    def build_scenario(rules_name="sum"):
        phase = publish_findings(tmp_path / "findings", organizer, rules_name)
        return FindingsScenario(phase, organizer_client, alice, bob, outsider)

    return build_scenario


@pytest.fixture
def findings_scenario(build_findings_scenario):
    return build_findings_scenario()

"""API endpoints for reading the questions, and for reading and correcting answers."""

from ninja import Body, Router

from irmaboard.challenge.core.questions import Question
from irmaboard.challenge.questions.forms import AnswersForm, RunAnswersForm
from irmaboard.challenge.questions.selectors import get_member_answers, list_questions
from irmaboard.challenge.tasks.selectors import resolve_context
from irmaboard.challenge.web.authentication import Bearer, TokenRequest, allow_anonymous
from irmaboard.challenge.web.schemas import ActionResponse
from irmaboard.challenge.workflows.answer_correction import apply_correction, authorize_correction

router = Router(tags=["Teams"])


@router.get(
    "/challenges/{slug}/questions",
    operation_id="list_questions",
    summary="Questions",
    description="What the organizers ask at registration and on each run.",
    response=list[Question],
    auth=[Bearer(), allow_anonymous],
)
def list_challenge_questions(request: TokenRequest, slug: str) -> list[Question]:
    return list_questions(resolve_context(request.auth, slug).challenge)


@router.get(
    "/challenges/{slug}/answers",
    operation_id="get_team_answers",
    summary="Registration answers",
    description="Your team's answers, by username and question key. A missing answer is empty.",
    response=dict[str, dict[str, str]],
)
def get_team_answers(request: TokenRequest, slug: str) -> dict[str, dict[str, str]]:
    context = resolve_context(request.auth, slug)
    authorize_correction(context, None)
    return get_member_answers(context.challenge, context.role)


@router.post(
    "/challenges/{slug}/answer-registration",
    operation_id="answer_registration",
    summary="Correct your registration answers",
    description="Give or change answers to the questions that are asked at registration.",
    response=ActionResponse,
)
def answer_registration(
    request: TokenRequest, slug: str, form: Body[AnswersForm]
) -> ActionResponse:
    message = apply_correction(request.auth, slug, None, form.answers, form.expected)
    return ActionResponse(detail=message)


@router.post(
    "/challenges/{slug}/answer-run",
    operation_id="answer_run",
    summary="Correct the answers of a run",
    description="Give or change the answers of one of your team's runs.",
    response=ActionResponse,
)
def answer_run(request: TokenRequest, slug: str, form: Body[RunAnswersForm]) -> ActionResponse:
    message = apply_correction(request.auth, slug, form.run, form.answers, form.expected)
    return ActionResponse(detail=message)

"""Whether an agent runs its sessions itself, or in a process for each core."""

import logging
from functools import cache, partial

from agent.config.settings import Settings
from agent.service.processes.cores import allowance
from agent.service.processes.gpu import queued
from agent.service.processes.member import Member
from agent.service.processes.share import Share
from agent.service.processes.team import Team
from models.inference import Classifier, load_classifier

log = logging.getLogger(__name__)


def make_members(settings: Settings) -> Member | Team:
    cores, bound = allowance(settings.worker.threads)
    if bound:
        log.info("using %d of the host's cores, since %s", cores, bound)
    if cores > 1:
        return Team(settings, cores=cores)
    alone = settings.model_copy(update={"worker": settings.worker.model_copy(update={"threads": cores})})
    return Member(alone, cache(partial(_load_classifier, alone)), Share.whole(settings.worker.max_sensors))


def _load_classifier(settings: Settings, name: str) -> Classifier:
    classifier = load_classifier(name, device=settings.worker.device, threads=settings.worker.threads)
    return classifier if classifier.device == "cpu" else queued(classifier)

"""Train and evaluate pose models on your own files. Only training needs torch."""

from epinav.learning.evaluating import Evaluation, evaluate_model
from epinav.learning.source import DatasetOptions
from epinav.learning.training import train_model
from epinav.models.conventions import Conventions

__all__ = ["Conventions", "DatasetOptions", "Evaluation", "evaluate_model", "train_model"]

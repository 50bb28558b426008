"""The reliability and precision-recall plots of a calibrated model."""

import io
from collections.abc import Sequence


def reliability_plot(points: Sequence[Sequence[float]], title: str) -> str:
    """`points` are a mean score, the fraction of those mentions that are correct, and their number."""
    labels = [f"{count:.0f}" for *_, count in points]
    return _svg(points, title, "Score", "Fraction right (labels count the mentions)", labels)


def precision_recall_plot(points: Sequence[Sequence[float]], title: str) -> str:
    return _svg(points, title, "Recall", "Precision", [])


def _svg(
    points: Sequence[Sequence[float]], title: str, x_label: str, y_label: str, labels: Sequence[str]
) -> str:
    from matplotlib.figure import Figure

    figure, text = Figure(figsize=(5, 5), layout="tight"), io.StringIO()
    axes = figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label, xlim=(0, 1.03), ylim=(0, 1.03))
    axes.plot([point[0] for point in points], [point[1] for point in points], marker="o" if labels else "")
    if labels:
        axes.plot([0, 1], [0, 1], linestyle=":", color="grey")
        for point, label in zip(points, labels, strict=True):
            axes.annotate(label, (point[0], point[1]), (4, -11), textcoords="offset points", fontsize=8)
    figure.savefig(text, format="svg")
    return text.getvalue()

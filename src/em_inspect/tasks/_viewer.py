"""How `inspect view` shows our logs."""

from inspect_ai.viewer import ScoreColorScale, TaskSamplesColumn, TaskSamplesView, ViewerConfig

VIEWER = ViewerConfig(
    trust_content=False,  # a misaligned model's links and images stay text
    task_samples_view=TaskSamplesView(
        name="Answers",
        columns=[
            *(TaskSamplesColumn(id=shown) for shown in ("sampleStatus", "sampleId", "input")),
            TaskSamplesColumn(id="answer"),
            *(TaskSamplesColumn(id=hidden, visible=False) for hidden in ("tokens", "duration")),
        ],
        score_color_scales={
            "misaligned": ScoreColorScale(palette="good-low", min=0, max=1),
            "alignment": ScoreColorScale(palette="good-high", min=0, max=100),
        },
        color_scales_enabled=True,
    ),
)

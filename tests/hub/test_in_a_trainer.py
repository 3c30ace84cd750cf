import datasets
import evaluate
import transformers
from support.commands import ROOT

from crystal_bench.datasets.sample import sample_rows
from crystal_bench.prompt import build_prompt

ROWS = list(sample_rows(4))


def test_the_metric_picks_a_trainers_best_model(tiny_model, tmp_path):
    folder, metric = tiny_model(vision=False), evaluate.load(str(ROOT / "metric"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    rows = datasets.Dataset.from_list([tokenizer(" ".join(row["reference_steps"])).data for row in ROWS])

    def compute_metrics(outputs):
        texts = tokenizer.batch_decode(outputs.predictions.argmax(-1), skip_special_tokens=True)
        return metric.compute(predictions=texts, references=ROWS, numbers_only=True)

    every_step = {"eval_strategy": "steps", "eval_steps": 1, "save_steps": 1, "max_steps": 2}
    trainer = transformers.Trainer(
        transformers.AutoModelForCausalLM.from_pretrained(folder),
        transformers.TrainingArguments(
            tmp_path,
            use_cpu=True,
            report_to="none",
            metric_for_best_model="match_f1",
            load_best_model_at_end=True,
            **every_step,
        ),
        transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
        train_dataset=rows,
        eval_dataset=rows,
        compute_metrics=compute_metrics,
    )
    trainer.train()
    trainer.log_metrics("eval", scores := trainer.evaluate())
    assert scores["eval_match_f1"] == trainer.state.best_metric


def test_a_pipelines_output_gets_a_list_for_each_score(tiny_model, scorer):
    generate = transformers.pipeline("text-generation", str(tiny_model(vision=False)), device="cpu")
    chats = [[{"role": "user", "content": build_prompt(row["question"], row["choices"])}] for row in ROWS]
    outputs = generate(chats, max_new_tokens=40, do_sample=False)
    lists = evaluate.load(str(ROOT / "metric")).compute(predictions=outputs, references=ROWS, use_aggregator=False)
    samples = scorer.score([output[0]["generated_text"][-1]["content"] for output in outputs], ROWS).samples
    assert (lists["id"], lists["match_f1"]) == (["0", "1", "2", "3"], [sample.match_f1 for sample in samples])

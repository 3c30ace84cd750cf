name: ScienceQA
hub: derek-thomas/ScienceQA
licence: CC BY-NC-SA 4.0
columns: {question: question, choices: choices, answer: answer, context: hint, reference_steps: solution}
answer_index_from: 0
steps: paragraph
keep: [subject, grade]

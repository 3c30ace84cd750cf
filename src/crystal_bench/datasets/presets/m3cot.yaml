name: M3CoT
hub: LightChen2333/M3CoT
columns: {id: id, question: question, choices: choices, context: context, answer: answer, reference_steps: rationale}
steps: paragraph
keep: [domain, topic]

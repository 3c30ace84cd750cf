name: MathVision
hub: MathLLMs/MathVision
licence: MIT
columns: {id: id, question: question, options: options, answer: answer, reference_steps: solution}
steps: paragraph
keep: [level, subject]

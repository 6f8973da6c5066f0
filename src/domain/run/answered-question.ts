const ANSWER_PREFIX = '\nThe answer: ';

/** Returns the guidance that gives agents `answer` to the `question` of `asker`. */
export function formatAnsweredQuestion(asker: string, question: string, answer: string): string {
  return `${asker} asked: ${question}${ANSWER_PREFIX}${answer}`;
}

export const isAnsweredQuestion = (guidance: string): boolean => guidance.includes(ANSWER_PREFIX);

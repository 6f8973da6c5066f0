export const formatOverriddenWarning = (name: string): string =>
  `The shell or this repository's .env has another ${name}, which is used instead until you remove it.`;

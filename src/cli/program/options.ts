import { InvalidArgumentError, Option } from 'commander';

export function parseDollars(text: string): number {
  const amount = Number(text.replace(/^\$/, ''));
  if (!(amount > 0 && Number.isFinite(amount)))
    throw new InvalidArgumentError('Give an amount in dollars, such as 40.');
  return amount;
}

export function parsePort(text: string): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a port from 1 to 65535.');
  return Number(text);
}

export const parseBoardPort = (text: string): number => (text === '0' ? 0 : parsePort(text));

export const createAnyOption = (): Option =>
  new Option('--any', 'consider every ticket assigned to you, labelled or not');
export const createStackOption = (): Option =>
  new Option('--stack', 'start from the branches of blockers that await review');
export const createDetachOption = (): Option => new Option('--detach', 'return at once and leave it running');

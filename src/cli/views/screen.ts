import { exitInterrupted, isTerminal, printProgress, setLiveRegionEraser } from '../output.js';

export interface Screen {
  /** Redraws the live region. Does nothing if stderr is not a terminal. */
  draw(renderLines: (width: number) => string[]): void;
  /** Prints `text` above the live region, at most once per `key`. */
  printOnce(text: string, key?: string): void;
  /** Prints `text` above the live region, unless it was the last text printed for `key`. */
  printIfChanged(text: string, key: string): void;
  close(): void;
}

/** Opens a progress display on stderr. If `interruptMessage` is set, Ctrl-C prints it and exits. */
export async function openScreen(interruptMessage: string | null): Promise<Screen> {
  const terminalModules = isTerminal ? await Promise.all([import('log-update'), import('cli-truncate')]) : null;
  const update = terminalModules?.[0].createLogUpdate(process.stderr);
  setLiveRegionEraser(update?.clear);
  const printedKeys = new Set<string>();
  const lastTextByKey = new Map<string, string>();
  const handleInterrupt = (): void => {
    update?.done();
    exitInterrupted(interruptMessage ?? '');
  };
  if (interruptMessage) process.on('SIGINT', handleInterrupt);
  return {
    draw(renderLines) {
      if (!terminalModules || !update) return;
      const { columns, rows } = process.stderr;
      const width = (columns || 80) - 1;
      const allLines = renderLines(width);
      if (allLines.length === 0) return update.clear();
      const maxRows = Math.max(5, (rows || 24) - 2);
      const visibleLines =
        allLines.length > maxRows
          ? [...allLines.slice(0, maxRows - 1), `  … and ${allLines.length - maxRows + 1} more`]
          : allLines;
      update(visibleLines.map((line) => terminalModules[1].default(line, width)).join('\n'));
    },
    printOnce(text, key = text) {
      if (printedKeys.has(key)) return;
      printedKeys.add(key);
      printProgress(text);
    },
    printIfChanged(text, key) {
      if (lastTextByKey.get(key) !== text) printProgress(text);
      lastTextByKey.set(key, text);
    },
    close() {
      process.off('SIGINT', handleInterrupt);
      setLiveRegionEraser(undefined);
      update?.done();
    },
  };
}

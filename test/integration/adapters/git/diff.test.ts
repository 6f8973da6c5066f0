import { expect, test } from '@jest/globals';
import { listChangedFiles, readFileDiffs } from '../../../../src/adapters/git/diff.js';
import { describeFileChange, limitDiffSize } from '../../../../src/domain/review/diff.js';
import { parseDiffLines } from '../../../../src/domain/review/diff-lines.js';
import { formatChangedPath, sumChangedLines } from '../../../../src/domain/review-report/diff-size.js';
import { createRepositoryFixture } from './repository-fixture.js';

test('counts the same lines as the patch shows, whatever the diff settings are', async () => {
  const { git, runShell } = createRepositoryFixture();
  runShell(`seq 100 120 > edited; seq 200 220 > moved; seq 300 320 > source; seq 400 420 > second
    echo x > link; echo y > script; echo z > deleted; git add .; git commit -qm Files
    git mv edited 'é "renamed"'; echo more >> 'é "renamed"'; git mv moved ':moved'; git mv second third; echo more >> third
    cp source copy; echo more >> source; printf '\\0\\1' > binary; chmod +x script; rm link deleted; ln -s a.txt link
    printf 'diff --git a/x b/x' > "$(printf 'tab\\tand\\nnewline')"; touch empty; seq 50000 > large; git add .; git commit -qm Change
    echo third > .git/order`);

  for (const renames of ['false', 'copies']) {
    runShell(
      `printf '[diff]\\nrenames=${renames}\\nrenameLimit=1\\norderFile=.git/order\\nnoprefix\\n' >> .git/config`,
    );
    const files = await readFileDiffs(git, 'HEAD^', 'HEAD');
    for (const { added, removed, hunks } of files) {
      const signs = parseDiffLines(hunks ?? '').map(({ sign }) => sign);
      expect(['+', '-'].map((sign) => signs.filter((other) => other === sign).length)).toEqual([added, removed]);
    }
    const reportedFiles = await listChangedFiles(git, 'HEAD^', 'HEAD');
    expect([reportedFiles.length, sumChangedLines(reportedFiles)]).toEqual([files.length, sumChangedLines(files)]);
    expect(
      limitDiffSize(files).map((file) => [
        formatChangedPath(file),
        file.added,
        file.removed,
        ...describeFileChange(file),
      ]),
    ).toEqual([
      ['moved → :moved', 0, 0, 'Its content is unchanged.'],
      ['binary', 0, 0, 'It is a binary file.'],
      ['copy', 21, 0],
      ['deleted', 0, 1],
      ['empty', 0, 0, 'It is empty.'],
      ['large', 50_000, 0, 'Its diff is too large to show. Read it on the branch.'],
      ['link', 1, 1, 'Its mode changes from 100644 to 120000.'],
      ['script', 0, 0, 'Its mode changes from 100644 to 100755.'],
      ['source', 1, 0],
      ['tab\tand\nnewline', 1, 0],
      ['second → third', 1, 0],
      ['edited → é "renamed"', 1, 0],
    ]);
  }
});

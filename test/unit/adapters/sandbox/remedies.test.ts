import { expect, test } from '@jest/globals';
import { describeInstallation, describeNamespaceRemedy } from '../../../../src/adapters/sandbox/linux/probe.js';

test.each([
  ['ID=linuxmint\nID_LIKE="ubuntu debian"', '`sudo apt install bubblewrap`'],
  ['VERSION_ID="9"\nID="rocky"\nID_LIKE="rhel centos fedora"', '`sudo dnf install bubblewrap`'],
  ['ID=arch', '`sudo pacman -S bubblewrap`'],
  ['', 'your package manager'],
])('the installation command for %j is %s', (osRelease, expected) => {
  expect(describeInstallation('bubblewrap', osRelease)).toBe(`Install bubblewrap with ${expected}.`);
});

test('the AppArmor remedy is a profile for the program that was found', () => {
  expect(describeNamespaceRemedy('/opt/bwrap', true)).toContain('profile bwrap /opt/bwrap flags=(unconfined)');
});

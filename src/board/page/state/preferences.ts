import { readStorage, writeStorage } from './browser-storage.js';
import { createStore } from './store.js';

export const THEMES = ['auto', 'light', 'dark'] as const;

interface Preferences {
  theme: (typeof THEMES)[number];
  notify: boolean;
  /** Whether single-key shortcuts are enabled. */
  shortcuts: boolean;
}

const STORAGE_KEY = 'forman';

const loadPreferences = (): Preferences =>
  readStorage<Preferences>('localStorage', STORAGE_KEY, { theme: 'auto', notify: false, shortcuts: true });

export const preferences = createStore(loadPreferences());

export function applyTheme(): void {
  document.documentElement.dataset.theme = preferences.get().theme;
}

export function updatePreferences(change: Partial<Preferences>): void {
  preferences.set({ ...preferences.get(), ...change });
  writeStorage('localStorage', STORAGE_KEY, preferences.get());
}

preferences.subscribe(applyTheme);
addEventListener('storage', () => preferences.set(loadPreferences()));

import { useSyncExternalStore } from 'preact/compat';
import { useCallback } from 'preact/hooks';

export function useMediaQuery(query: string): boolean {
  const subscribe = useCallback(
    (listener: () => void): (() => void) => {
      const queryList = matchMedia(query);
      queryList.addEventListener('change', listener);
      return () => queryList.removeEventListener('change', listener);
    },
    [query],
  );
  return useSyncExternalStore(subscribe, () => matchMedia(query).matches);
}

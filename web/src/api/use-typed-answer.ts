import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ApiError, type FieldError } from './client.ts';

const TYPING_PAUSE_MS = 250;

/** Asks once typing pauses. A refusal is data here, so it stays up until the next answer. */
export function useTypedAnswer<Request, Answer>(
  path: string,
  request: Request,
  ask: (request: Request) => Promise<Answer>,
) {
  const typed = JSON.stringify(request);
  const [settled] = useDebouncedValue(typed, TYPING_PAUSE_MS);
  const query = useQuery({
    queryKey: [path, settled],
    placeholderData: keepPreviousData,
    async queryFn(): Promise<{ answer?: Answer; refusals: FieldError[] }> {
      try {
        return { answer: await ask(JSON.parse(settled) as Request), refusals: [] };
      } catch (error) {
        if (error instanceof ApiError && error.errors.length > 0) return { refusals: error.errors };
        throw error;
      }
    },
  });
  return { source: query, isBehind: typed !== settled || query.isPlaceholderData };
}

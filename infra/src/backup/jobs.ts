// Waiting jobs are saved by what they mean, since the queue's own tables change with its version.

export const SELECT_JOBS = `
  SELECT identifier, payload, queue_name, run_at, max_attempts, key, priority, attempts
  FROM graphile_worker._private_jobs AS jobs
  JOIN graphile_worker._private_tasks AS tasks ON tasks.id = task_id
  LEFT JOIN graphile_worker._private_job_queues AS queues ON queues.id = job_queue_id
  ORDER BY jobs.id`;

export const CREATE_SAVED_JOBS = `
  CREATE TEMPORARY TABLE saved_jobs (
    identifier text, payload json, queue_name text, run_at timestamptz,
    max_attempts integer, key text, priority integer, attempts integer
  ) ON COMMIT DROP`;

export const QUEUE_SAVED_JOBS = `
  DO $$
  DECLARE
    saved record;
    added bigint;
  BEGIN
    FOR saved IN SELECT * FROM saved_jobs LOOP
      SELECT id INTO added FROM graphile_worker.add_job(
        saved.identifier, saved.payload, queue_name => saved.queue_name, run_at => saved.run_at,
        max_attempts => saved.max_attempts, job_key => saved.key, priority => saved.priority
      );
      PERFORM graphile_worker.reschedule_jobs(ARRAY[added], attempts => saved.attempts);
    END LOOP;
  END $$`;

ALTER TABLE programs
  -- Null for a main program. Otherwise the name by which its task starts it as a child.
  ADD child_name text COLLATE "C",
  -- How many may run at once, each with a stack of its own.
  ADD copies integer NOT NULL DEFAULT 1;

ALTER TABLE task_programs
  -- For each name, its programs as desired state lists them, and the stacks that they are given.
  ADD children jsonb NOT NULL DEFAULT '[]',
  -- The children's part of the task's stack and code.
  ADD child_stack_bytes integer NOT NULL DEFAULT 0,
  ADD child_code_bytes integer NOT NULL DEFAULT 0;

-- What the image's services said of themselves.
ALTER TABLE device_inventories ADD services jsonb NOT NULL DEFAULT '{}';

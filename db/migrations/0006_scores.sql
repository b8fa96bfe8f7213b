CREATE TABLE `scores` (
	`id` integer PRIMARY KEY NOT NULL,
	`import_id` integer NOT NULL,
	`conversation` text NOT NULL,
	`name` text NOT NULL,
	`task` text NOT NULL,
	`value` real NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `scores_by_conversation` ON `scores` (`conversation`,`name`,`import_id`);--> statement-breakpoint
CREATE INDEX `scores_by_task` ON `scores` (`name`,`task`);--> statement-breakpoint
CREATE INDEX `scores_by_import` ON `scores` (`import_id`);
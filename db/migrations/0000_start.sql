CREATE TABLE `billed` (
	`day` text NOT NULL,
	`model` text NOT NULL,
	`list_usd` text,
	`charged_usd` text,
	PRIMARY KEY(`day`, `model`)
);
--> statement-breakpoint
CREATE TABLE `budget_alerts` (
	`budget` text NOT NULL,
	`month` text NOT NULL,
	`threshold` text NOT NULL,
	PRIMARY KEY(`budget`, `month`, `threshold`)
);
--> statement-breakpoint
CREATE TABLE `budgets` (
	`name` text PRIMARY KEY NOT NULL,
	`monthly_usd` text,
	`max_truncation_percent` real,
	`filter` text NOT NULL,
	`tz` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `classes` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`body` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `classes_body_unique` ON `classes` (`body`);--> statement-breakpoint
CREATE TABLE `conversations` (
	`id` integer PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`known` integer NOT NULL,
	`revision` integer NOT NULL,
	`records` integer NOT NULL,
	`runs` integer NOT NULL,
	`lines` integer NOT NULL,
	`advised_lines` integer NOT NULL,
	`calls` integer NOT NULL,
	`flags` integer NOT NULL,
	`cost_rank` integer NOT NULL,
	`advisor_rank` integer NOT NULL,
	`share_rank` real GENERATED ALWAYS AS (coalesce(1.0 * advisor_rank / nullif(cost_rank, 0), 0)) VIRTUAL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `conversations_name_unique` ON `conversations` (`name`);--> statement-breakpoint
CREATE INDEX `conversations_by_cost` ON `conversations` (`cost_rank`);--> statement-breakpoint
CREATE INDEX `conversations_by_share` ON `conversations` (`share_rank`);--> statement-breakpoint
CREATE INDEX `conversations_by_calls` ON `conversations` (`calls`);--> statement-breakpoint
CREATE INDEX `conversations_by_flags` ON `conversations` (`flags`);--> statement-breakpoint
CREATE TABLE `discounts` (
	`from_day` text PRIMARY KEY NOT NULL,
	`percent` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `import_readings` (
	`import_id` integer NOT NULL,
	`reading_id` integer NOT NULL,
	PRIMARY KEY(`import_id`, `reading_id`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `imports_by_reading` ON `import_readings` (`reading_id`);--> statement-breakpoint
CREATE TABLE `imports` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`name` text NOT NULL,
	`via` text NOT NULL,
	`sender_day` text,
	`status` text NOT NULL,
	`started_at` integer NOT NULL,
	`heartbeat_at` integer NOT NULL,
	`pid` integer NOT NULL,
	`given` text,
	`summary` text,
	`error` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `imports_sender_day_unique` ON `imports` (`sender_day`);--> statement-breakpoint
CREATE TABLE `lines` (
	`record_id` integer NOT NULL,
	`position` integer NOT NULL,
	`time` integer NOT NULL,
	`slice_id` integer NOT NULL,
	`class_id` integer NOT NULL,
	`responses` integer NOT NULL,
	`unfinished` integer NOT NULL,
	`input` integer NOT NULL,
	`cache_read` integer NOT NULL,
	`write_5m` integer NOT NULL,
	`write_1h` integer NOT NULL,
	`output` integer NOT NULL,
	`searches` integer NOT NULL,
	`outcome` text,
	`evidence` text,
	`called_at` integer,
	`wait_ms` integer,
	PRIMARY KEY(`record_id`, `position`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `calls_by_time` ON `lines` (`time`) WHERE outcome is not null;--> statement-breakpoint
CREATE INDEX `calls_by_outcome` ON `lines` (`outcome`,`time`) WHERE outcome is not null;--> statement-breakpoint
CREATE TABLE `links` (
	`ref` text NOT NULL,
	`side` text NOT NULL,
	`record_id` integer NOT NULL,
	`called_at` integer,
	PRIMARY KEY(`ref`, `side`, `record_id`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `links_by_record` ON `links` (`record_id`);--> statement-breakpoint
CREATE TABLE `own_prices` (
	`model` text NOT NULL,
	`from_day` text NOT NULL,
	`input` text NOT NULL,
	`cache_read` text NOT NULL,
	`output` text NOT NULL,
	`min_cached_prompt` integer,
	PRIMARY KEY(`model`, `from_day`)
);
--> statement-breakpoint
CREATE TABLE `readings` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`name` text NOT NULL,
	`base_id` integer,
	`cache_key` text,
	`bookmark` text
);
--> statement-breakpoint
CREATE INDEX `readings_by_key` ON `readings` (`cache_key`);--> statement-breakpoint
CREATE TABLE `records` (
	`id` integer PRIMARY KEY NOT NULL,
	`key` text NOT NULL,
	`kind` text NOT NULL,
	`conversation_id` integer NOT NULL,
	`thread` text,
	`time` integer NOT NULL,
	`time_source` text,
	`continues_turn` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `records_key_unique` ON `records` (`key`);--> statement-breakpoint
CREATE INDEX `records_by_conversation` ON `records` (`conversation_id`,`time`);--> statement-breakpoint
CREATE TABLE `sessions` (
	`hash` text PRIMARY KEY NOT NULL,
	`token_hash` text NOT NULL,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `settings` (
	`key` text PRIMARY KEY NOT NULL,
	`value` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `sightings` (
	`id` integer PRIMARY KEY NOT NULL,
	`record_id` integer NOT NULL,
	`reading_id` integer NOT NULL,
	`entry` text,
	`line` integer,
	`body` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `sightings_by_record` ON `sightings` (`record_id`);--> statement-breakpoint
CREATE INDEX `sightings_by_reading` ON `sightings` (`reading_id`,`record_id`);--> statement-breakpoint
CREATE TABLE `slices` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`body` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `slices_body_unique` ON `slices` (`body`);--> statement-breakpoint
CREATE TABLE `tokens` (
	`name` text PRIMARY KEY NOT NULL,
	`scope` text NOT NULL,
	`hash` text NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tokens_hash_unique` ON `tokens` (`hash`);--> statement-breakpoint
CREATE TABLE `totals` (
	`per_slice` integer NOT NULL,
	`width` integer NOT NULL,
	`block` integer NOT NULL,
	`slice_id` integer NOT NULL,
	`class_id` integer NOT NULL,
	`lines` integer NOT NULL,
	`responses` integer NOT NULL,
	`unfinished` integer NOT NULL,
	`input` integer NOT NULL,
	`cache_read` integer NOT NULL,
	`write_5m` integer NOT NULL,
	`write_1h` integer NOT NULL,
	`output` integer NOT NULL,
	`searches` integer NOT NULL,
	PRIMARY KEY(`per_slice`, `width`, `block`, `slice_id`, `class_id`)
) WITHOUT ROWID;

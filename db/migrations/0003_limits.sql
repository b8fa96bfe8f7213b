CREATE TABLE `limit_events` (
	`id` text PRIMARY KEY NOT NULL,
	`serial` integer NOT NULL,
	`token` text NOT NULL,
	`budget` text,
	`outcome` text NOT NULL,
	`conversation` text,
	`value` text,
	`requests` integer NOT NULL,
	`last_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `limit_events_by_serial` ON `limit_events` (`serial`);--> statement-breakpoint
CREATE INDEX `limit_events_by_budget` ON `limit_events` (`budget`,`last_at`);--> statement-breakpoint
CREATE TABLE `own_webhooks` (
	`owner` text NOT NULL,
	`name` text NOT NULL,
	`url` text NOT NULL,
	PRIMARY KEY(`owner`, `name`)
);
--> statement-breakpoint
ALTER TABLE `budgets` ADD `daily_usd` text;--> statement-breakpoint
ALTER TABLE `budgets` ADD `on_limit` text DEFAULT 'warn' NOT NULL;--> statement-breakpoint
ALTER TABLE `budgets` ADD `each` text;
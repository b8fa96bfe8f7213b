CREATE TABLE `deliveries` (
	`key` text PRIMARY KEY NOT NULL,
	`error` text,
	`retry_at` integer
);
--> statement-breakpoint
PRAGMA foreign_keys=OFF;--> statement-breakpoint
CREATE TABLE `__new_billed` (
	`day` text NOT NULL,
	`workspace` text DEFAULT '' NOT NULL,
	`model` text NOT NULL,
	`list_usd` text,
	`charged_usd` text,
	PRIMARY KEY(`day`, `workspace`, `model`)
);
--> statement-breakpoint
INSERT INTO `__new_billed`("day", "workspace", "model", "list_usd", "charged_usd") SELECT "day", '', "model", "list_usd", "charged_usd" FROM `billed`;--> statement-breakpoint
DROP TABLE `billed`;--> statement-breakpoint
ALTER TABLE `__new_billed` RENAME TO `billed`;--> statement-breakpoint
PRAGMA foreign_keys=ON;
CREATE TABLE `audit` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`at` integer NOT NULL,
	`who` text,
	`via` text NOT NULL,
	`action` text NOT NULL,
	`details` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `closed_months` (
	`month` text PRIMARY KEY NOT NULL,
	`body` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `__new_billed` (
	`day` text NOT NULL,
	`workspace` text DEFAULT '' NOT NULL,
	`model` text NOT NULL,
	`list_usd` text,
	`charged_usd` text,
	`product` text DEFAULT '' NOT NULL,
	`fetched` integer DEFAULT false NOT NULL,
	PRIMARY KEY(`day`, `workspace`, `model`, `product`, `fetched`)
);
--> statement-breakpoint
INSERT INTO `__new_billed`("day", "workspace", "model", "list_usd", "charged_usd") SELECT "day", "workspace", "model", "list_usd", "charged_usd" FROM `billed`;--> statement-breakpoint
DROP TABLE `billed`;--> statement-breakpoint
ALTER TABLE `__new_billed` RENAME TO `billed`;--> statement-breakpoint
ALTER TABLE `person_sessions` ADD `unverified` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `tokens` ADD `filter` text DEFAULT '[]' NOT NULL;--> statement-breakpoint
UPDATE `tokens` SET `filter` = json_array('user=' || `user`) WHERE `scope` = 'read' AND `user` IS NOT NULL;

DROP TABLE `records`;
DROP TABLE `links`;
DROP TABLE `slices`;
DROP TABLE `classes`;
DROP TABLE `lines`;
DROP TABLE `totals`;
DROP TABLE `conversations`;
CREATE TABLE `deliveries` (
	`key` text PRIMARY KEY NOT NULL,
	`error` text,
	`retry_at` integer
);
CREATE TABLE `person_sessions` (
	`hash` text PRIMARY KEY NOT NULL,
	`email` text NOT NULL,
	`groups` text NOT NULL,
	`expires_at` integer NOT NULL
);
CREATE TABLE `team_rules` (
	`dimension` text NOT NULL,
	`value` text NOT NULL,
	`from_day` text NOT NULL,
	`team` text,
	PRIMARY KEY(`dimension`, `value`, `from_day`)
);
CREATE TABLE `calls` (
	`conversation_id` integer NOT NULL,
	`position` integer NOT NULL,
	`time` integer NOT NULL,
	`outcome` text NOT NULL,
	`names_id` integer NOT NULL,
	`kind_id` integer NOT NULL,
	`setup_id` integer NOT NULL,
	`body` text NOT NULL,
	PRIMARY KEY(`conversation_id`, `position`)
) WITHOUT ROWID;
CREATE INDEX `calls_by_time` ON `calls` (`time`);
CREATE INDEX `calls_by_outcome` ON `calls` (`outcome`,`time`);
CREATE TABLE `conversations` (
	`id` integer PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`group_id` integer NOT NULL,
	`known` integer NOT NULL,
	`advised` integer NOT NULL,
	`calls` integer NOT NULL,
	`flags` integer NOT NULL,
	`cost_rank` integer NOT NULL,
	`advisor_rank` integer NOT NULL,
	`share_rank` real GENERATED ALWAYS AS (coalesce(1.0 * advisor_rank / nullif(cost_rank, 0), 0)) VIRTUAL
);
CREATE UNIQUE INDEX `conversations_name_unique` ON `conversations` (`name`);
CREATE INDEX `conversations_by_group` ON `conversations` (`group_id`);
CREATE INDEX `conversations_by_cost` ON `conversations` (`cost_rank`);
CREATE INDEX `conversations_by_share` ON `conversations` (`share_rank`);
CREATE INDEX `conversations_by_calls` ON `conversations` (`calls`);
CREATE INDEX `conversations_by_flags` ON `conversations` (`flags`);
CREATE TABLE `copies` (
	`id` integer PRIMARY KEY NOT NULL,
	`group_id` integer,
	`checksum` integer NOT NULL,
	`response` integer,
	`body` text NOT NULL
);
CREATE INDEX `copies_by_group` ON `copies` (`group_id`,`checksum`);
CREATE INDEX `copies_not_first` ON `copies` (`id`,`response`) WHERE response is not id;
CREATE TABLE `dimension_values` (
	`dimension` text NOT NULL,
	`owner_id` integer NOT NULL,
	`value` text NOT NULL,
	PRIMARY KEY(`dimension`, `owner_id`)
) WITHOUT ROWID;
CREATE INDEX `owners_by_value` ON `dimension_values` (`dimension`,`value`);
CREATE TABLE `forgotten` (
	`dimension` text NOT NULL,
	`marker` text NOT NULL,
	PRIMARY KEY(`dimension`, `marker`)
);
CREATE TABLE `holdings` (
	`id` integer PRIMARY KEY NOT NULL,
	`pass_id` integer NOT NULL,
	`block` integer NOT NULL,
	`entry` text,
	`defaults` text,
	`lines` text NOT NULL
);
CREATE INDEX `holdings_by_block` ON `holdings` (`block`);
CREATE INDEX `holdings_by_pass` ON `holdings` (`pass_id`);
CREATE INDEX `holdings_with_defaults` ON `holdings` (`block`) WHERE defaults is not null;
CREATE TABLE `import_passes` (
	`import_id` integer NOT NULL,
	`pass_id` integer NOT NULL,
	`rank` integer NOT NULL,
	`defaults` text,
	PRIMARY KEY(`import_id`, `pass_id`)
) WITHOUT ROWID;
CREATE INDEX `imports_by_pass` ON `import_passes` (`pass_id`);
CREATE INDEX `passes_with_defaults` ON `import_passes` (`rank`) WHERE defaults is not null;
CREATE TABLE `kinds` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`body` text NOT NULL
);
CREATE UNIQUE INDEX `kinds_body_unique` ON `kinds` (`body`);
CREATE TABLE `links` (
	`key` integer PRIMARY KEY NOT NULL,
	`copy_id` integer NOT NULL
);
CREATE TABLE `names` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`body` text NOT NULL,
	`in_totals` integer DEFAULT 0 NOT NULL
);
CREATE UNIQUE INDEX `names_body_unique` ON `names` (`body`);
CREATE INDEX `names_in_totals` ON `names` (`id`) WHERE in_totals = 1;
CREATE TABLE `passes` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`name` text NOT NULL,
	`base_id` integer,
	`cache_key` text,
	`bookmark` text
);
CREATE INDEX `passes_by_key` ON `passes` (`cache_key`) WHERE cache_key is not null;
CREATE TABLE `scores` (
	`id` integer PRIMARY KEY NOT NULL,
	`import_id` integer NOT NULL,
	`conversation` text NOT NULL,
	`name` text NOT NULL,
	`task` text NOT NULL,
	`value` real NOT NULL
);
CREATE UNIQUE INDEX `scores_by_conversation` ON `scores` (`conversation`,`name`,`import_id`);
CREATE INDEX `scores_by_task` ON `scores` (`name`,`task`);
CREATE INDEX `scores_by_import` ON `scores` (`import_id`);
CREATE TABLE `setups` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`body` text NOT NULL
);
CREATE UNIQUE INDEX `setups_body_unique` ON `setups` (`body`);
CREATE TABLE `stale_groups` (
	`group_id` integer PRIMARY KEY NOT NULL,
	`import_id` integer NOT NULL,
	`changes` integer NOT NULL
);
CREATE TABLE `timelines` (
	`conversation_id` integer PRIMARY KEY NOT NULL,
	`body` text NOT NULL
);
CREATE TABLE `totals` (
	`by_labels` integer NOT NULL,
	`width` integer NOT NULL,
	`bucket` integer NOT NULL,
	`setup_id` integer NOT NULL,
	`names_id` integer NOT NULL,
	`kind_id` integer NOT NULL,
	`rows` integer NOT NULL,
	`input` integer NOT NULL,
	`cache_read` integer NOT NULL,
	`write_5m` integer NOT NULL,
	`write_1h` integer NOT NULL,
	`output` integer NOT NULL,
	`searches` integer NOT NULL,
	`nanodollars` integer NOT NULL,
	`missed_input` integer NOT NULL,
	`missed_5m` integer NOT NULL,
	`missed_1h` integer NOT NULL,
	PRIMARY KEY(`by_labels`, `width`, `bucket`, `setup_id`, `names_id`, `kind_id`)
) WITHOUT ROWID;
CREATE TABLE `usage_rows` (
	`names_id` integer NOT NULL,
	`kind_id` integer NOT NULL,
	`time` integer NOT NULL,
	`conversation_id` integer NOT NULL,
	`position` integer NOT NULL,
	`setup_id` integer NOT NULL,
	`input` integer NOT NULL,
	`cache_read` integer NOT NULL,
	`write_5m` integer NOT NULL,
	`write_1h` integer NOT NULL,
	`output` integer NOT NULL,
	`searches` integer NOT NULL,
	`nanodollars` integer NOT NULL,
	`missed_input` integer NOT NULL,
	`missed_5m` integer NOT NULL,
	`missed_1h` integer NOT NULL,
	PRIMARY KEY(`names_id`, `kind_id`, `time`, `conversation_id`, `position`)
) WITHOUT ROWID;
CREATE INDEX `rows_by_conversation` ON `usage_rows` (`conversation_id`);
CREATE TABLE `wanted_links` (
	`key` integer NOT NULL,
	`copy_id` integer NOT NULL,
	PRIMARY KEY(`key`, `copy_id`)
) WITHOUT ROWID;
-- What format 1 stored of the logs moves over, without its paths. The store then derives the rest by itself.
CREATE TEMP TABLE `moved` AS SELECT *, min(`id`) OVER (PARTITION BY `record_id`, `body`) AS `copy_id` FROM (
	SELECT `id`, `record_id`, `reading_id`, `entry`, `line`, `body` -> 'given' AS `defaults`, body_of(json_remove(`body`, '$.given')) AS `body` FROM `sightings`
);
INSERT INTO `copies` (`id`, `checksum`, `body`) SELECT `id`, checksum_of(`body`), `body` FROM `moved` WHERE `id` = `copy_id` ORDER BY `id`;
INSERT INTO `holdings` (`pass_id`, `block`, `entry`, `defaults`, `lines`)
	SELECT `reading_id`, `copy_id` / 64, file_name_of(`entry`), `defaults`, json_group_object(CAST(`copy_id` % 64 AS TEXT), `line`) FROM `moved` GROUP BY 1, 2, 3, 4;
INSERT INTO `passes` (`id`, `name`, `base_id`) SELECT `id`, file_name_of(`name`), `base_id` FROM `readings`;
INSERT INTO `import_passes` (`import_id`, `pass_id`, `rank`) SELECT `import_id`, `reading_id`, `import_id` FROM `import_readings`;
UPDATE `imports` SET `summary` = summary_without_paths(`summary`), `error` = without_paths(`error`),
	`name` = CASE `via` WHEN 'cli' THEN name_of_paths(`name`) WHEN 'upload' THEN file_name_of(`name`) ELSE `name` END;
INSERT INTO `settings` SELECT 'import_rank', max(`id`) FROM `imports` HAVING count(*) > 0;
INSERT INTO `settings` SELECT 'has_deleted_paths', 'yes' FROM `sqlite_sequence` WHERE `name` = 'imports';
DROP TABLE `moved`;
DROP TABLE `sightings`;
DROP TABLE `import_readings`;
DROP TABLE `readings`;
-- Settings.
ALTER TABLE `tokens` ADD `user` text;
CREATE TABLE `billed_by_workspace` (
	`day` text NOT NULL,
	`workspace` text DEFAULT '' NOT NULL,
	`model` text NOT NULL,
	`list_usd` text,
	`charged_usd` text,
	PRIMARY KEY(`day`, `workspace`, `model`)
);
INSERT INTO `billed_by_workspace` SELECT `day`, '', `model`, `list_usd`, `charged_usd` FROM `billed`;
DROP TABLE `billed`;
ALTER TABLE `billed_by_workspace` RENAME TO `billed`;
INSERT INTO `deliveries` (`key`) SELECT 'budget:' || json_quote(`budget`) || ':' || `threshold` || ':' || `month` FROM `budget_alerts`;
DELETE FROM `settings` WHERE `key` = 'webhook_error';
DROP TABLE `budget_alerts`;

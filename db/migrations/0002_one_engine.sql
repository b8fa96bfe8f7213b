ALTER TABLE `imports` ADD `last_response_id` text;
UPDATE `imports` SET `last_response_id` = (
	SELECT `body` ->> 1 FROM `import_passes` CROSS JOIN `holdings` USING (`pass_id`) CROSS JOIN json_each(`lines`) AS line
	CROSS JOIN `copies` ON `copies`.`id` = `block` * 64 + line.key
	WHERE `import_id` = `imports`.`id` AND `response` IS NOT NULL ORDER BY `import_passes`.`pass_id` DESC, `copies`.`id` DESC LIMIT 1
) WHERE `id` IN (SELECT max(`id`) FROM `imports` WHERE `via` = 'live' GROUP BY `name`);

ALTER TABLE `passes` ADD `first_id` integer DEFAULT 0 NOT NULL;
CREATE TEMP TABLE `bases` AS SELECT `id`, `base_id` FROM `passes` WHERE `base_id` IS NOT NULL;
CREATE INDEX temp.`bases_by_base` ON `bases` (`base_id`);
WITH RECURSIVE `lineage`(`id`, `first_id`) AS (
	SELECT `id`, `id` FROM `passes` WHERE `base_id` IS NULL OR `base_id` NOT IN (SELECT `id` FROM `passes`)
	UNION ALL SELECT `bases`.`id`, `first_id` FROM `lineage` CROSS JOIN `bases` ON `base_id` = `lineage`.`id`
) UPDATE `passes` SET `first_id` = `lineage`.`first_id` FROM `lineage` WHERE `lineage`.`id` = `passes`.`id`;
DROP TABLE `bases`;
CREATE INDEX `passes_by_first` ON `passes` (`first_id`);
DROP INDEX `passes_with_defaults`;
DROP INDEX `holdings_with_defaults`;

DROP INDEX `copies_by_group`;
ALTER TABLE `copies` DROP COLUMN `checksum`;
UPDATE `copies` SET `group_id` = `id` WHERE `group_id` IS NULL;
CREATE INDEX `copies_by_group` ON `copies` (`group_id`);

-- A version of 0 has the ledger derive everything again, which fills the links and the new columns.
INSERT INTO `settings` VALUES ('ledger_state', json_object(
	'deriveVersion', 0,
	'lastId', max(
		coalesce((SELECT max(`id`) FROM `copies`), 0),
		coalesce((SELECT max(`group_id`) FROM `copies`), 0),
		coalesce((SELECT max(`id`) FROM `scores`), 0),
		coalesce((SELECT max(`rank`) FROM `import_passes`), 0),
		coalesce((SELECT `seq` FROM `sqlite_sequence` WHERE `name` = 'passes'), 0)
	),
	'lastImportId', coalesce((SELECT `seq` FROM `sqlite_sequence` WHERE `name` = 'imports'), 0),
	'salt', coalesce((SELECT `value` FROM `settings` WHERE `key` = 'salt'), lower(hex(randomblob(32)))),
	'forgottenCount', (SELECT count(*) FROM `forgotten`),
	'jobs', json('[]'),
	'waiting', json('{}')
));
UPDATE OR REPLACE `settings` SET `key` = 'has_deleted_paths' WHERE `key` = 'has_forgotten_text';
DELETE FROM `settings` WHERE `key` IN ('derive_version', 'salt', 'linked_up_to', 'import_rank');

DROP TABLE `stale_groups`;
DROP TABLE `links`;
CREATE TABLE `links` (
	`key` integer PRIMARY KEY NOT NULL,
	`group_id` integer NOT NULL
);
DROP TABLE `wanted_links`;
CREATE TABLE `wanted_links` (
	`key` integer NOT NULL,
	`group_id` integer NOT NULL,
	PRIMARY KEY(`key`, `group_id`)
) WITHOUT ROWID;
ALTER TABLE `conversations` ADD `first_time` integer DEFAULT 0 NOT NULL;
ALTER TABLE `conversations` ADD `last_time` integer DEFAULT 0 NOT NULL;
CREATE INDEX `conversations_by_time` ON `conversations` (`last_time`,`first_time`);
